extends "res://support/suite.gd"
## Opens a new project in a headless editor, which runs the suites in `tests/editor/`.
## The variable NOGGIN_EDITOR_TESTS keeps those of them whose `SUITE::TEST` contains it.

const PROJECT := """config_version=5
[editor]
run/main_run_args="--headless"
[editor_plugins]
enabled=PackedStringArray("res://addons/editor_tests/plugin.cfg")
"""
const COPIES := {
	"addons/noggin": "addons/noggin",
	"editor": "addons/editor_tests",
	"fixtures/agents": "fixtures/agents",
	"fixtures/models": "fixtures/models",
	"fixtures/onnx": "fixtures/onnx",
	"support": "support",
}
## Where Godot keeps its settings, on each system.
const HOMES := ["HOME", "APPDATA", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME"]
## Ends an editor whose tests never start.
const MAX_FRAMES := "50000"
const EXPECTED := [
	"step() does nothing in the editor",
	# From the editor that xtask builds for Windows: no renderer, no Embree, a plain text server.
	"Occlusion culling is disabled at build-time",
	"<null>_color",
	"Some locales are not",
]


func test_the_editor_passes_its_suites_with_a_clean_log():
	var project := scratch_dir()
	for folder in COPIES:
		_copy("res://" + folder, project.path_join(COPIES[folder]))
	FileAccess.open(project + "/project.godot", FileAccess.WRITE).store_string(PROJECT)

	var output := []
	var exit_code := _with_new_home(
		func():
			var arguments := [
				"--headless", "--editor", "--path", project, "--quit-after", MAX_FRAMES
			]
			return OS.execute(OS.get_executable_path(), arguments, output, true)
	)
	var lines := Array(output[0].replace("\r", "").split("\n"))
	check_eq(exit_code, 0, "the exit code")
	check("editor tests: done" in lines, output[0])
	var results := lines.filter(func(line): return line.begins_with("editor test: "))
	check(not results.is_empty())
	for line in results:
		var result: Array = JSON.parse_string(line.trim_prefix("editor test: "))
		check(result[1].is_empty(), str(result))
	var trouble := RegEx.create_from_string("ERROR|WARNING|leaked")
	for index in lines.size():
		if trouble.search(lines[index]) and not EXPECTED.any(func(it): return it in lines[index]):
			check(false, "logged: %s" % [lines.slice(index, index + 2)])


## Keeps the editor away from the user's own settings and templates.
func _with_new_home(run: Callable) -> int:
	var home := scratch_dir()
	var before := HOMES.map(OS.get_environment)
	for variable in HOMES:
		OS.set_environment(variable, home)
	var result: int = run.call()
	for index in HOMES.size():
		OS.unset_environment(HOMES[index])
		if before[index]:
			OS.set_environment(HOMES[index], before[index])
	return result


func _copy(from: String, to: String):
	DirAccess.make_dir_recursive_absolute(to)
	for file in DirAccess.get_files_at(from):
		DirAccess.copy_absolute(from.path_join(file), to.path_join(file))
	for folder in DirAccess.get_directories_at(from):
		_copy(from.path_join(folder), to.path_join(folder))
