extends RefCounted
## Runs a script of this project in a Godot of its own.


## Returns its `exit_code`, and the `lines` of both output streams.
static func run(script: String, arguments := []) -> Dictionary:
	var output := []
	var command := ["--headless", "--path", ProjectSettings.globalize_path("res://")]
	command += ["--script", script, "--"] + arguments
	var exit_code := OS.execute(OS.get_executable_path(), command, output, true)
	return {"exit_code": exit_code, "lines": Array(output[0].replace("\r", "").split("\n"))}


## Runs tests of `fixtures/children/`, also from an exported game. `shell` comes first in the same
## process, to set its limits. Returns `exit_code`, `lines`, a `summary`, and whether it `is_clean`:
## passed, with no crash or leak.
static func run_tests(filter: String, shell := "", arguments := []) -> Dictionary:
	var output := []
	var command := test_command(filter, arguments)
	if shell:
		# OS.execute would hand this text to another shell first.
		var script := FileAccess.create_temp(FileAccess.WRITE, "noggin-child", "sh", true)
		script.store_string(shell + '\nexec "$@"\n')
		script.close()
		command = ["sh", script.get_path_absolute()] + command
	var exit_code := OS.execute(command[0], command.slice(1), output, true)
	if shell:
		DirAccess.remove_absolute(command[1])
	var lines := Array(output[0].replace("\r", "").split("\n"))
	var is_a_verdict := func(line): return line.begins_with("FAIL") or line.begins_with("        ")
	var trouble := ["leaked", "still in use", "crash", "panic"]
	return {
		"exit_code": exit_code,
		"lines": lines,
		"summary": "\n".join([filter, exit_code] + lines.filter(is_a_verdict) + lines.slice(-12)),
		"is_clean": exit_code == 0 and not trouble.any(func(word): return word in output[0]),
	}


## A child reads its `arguments` with `argument`.
static func test_command(filter: String, arguments := []) -> Array:
	var command := [OS.get_executable_path(), "--headless"]
	if not OS.has_feature("template"):
		command += ["--path", ProjectSettings.globalize_path("res://"), "--script", "run.gd"]
	return command + ["--"] + arguments.map(str) + ["--suites=res://fixtures/children", filter]


static func argument(index: int) -> String:
	return OS.get_cmdline_user_args()[index]
