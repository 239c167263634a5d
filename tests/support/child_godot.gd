extends RefCounted
## Runs a script of this project in a Godot of its own.


## Returns its `exit_code`, and the `lines` of both output streams.
static func run(script: String, arguments := []) -> Dictionary:
	var output := []
	var command := ["--headless", "--path", ProjectSettings.globalize_path("res://")]
	command += ["--script", script, "--"] + arguments
	var exit_code := OS.execute(OS.get_executable_path(), command, output, true)
	return {"exit_code": exit_code, "lines": Array(output[0].replace("\r", "").split("\n"))}
