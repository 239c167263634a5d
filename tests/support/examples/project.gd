extends RefCounted
## Runs examples in a project of their own.

const Example := preload("res://support/examples/example.gd")
const Game := preload("res://support/gmind/game.gd")


## The examples of a page, named from the repository's root.
static func examples_of(page: String) -> Array:
	return Example.all_in(page, FileAccess.get_file_as_string(_path(page)))


static func pages(folder := "docs") -> Array:
	var found := ["README.md"] if folder == "docs" else []
	for file in DirAccess.get_files_at(_path(folder)):
		if file.ends_with(".md"):
			found.append(folder.path_join(file))
	for child in DirAccess.get_directories_at(_path(folder)):
		found += pages(folder.path_join(child))
	return found


## `game` must have the addon. Returns what went wrong, by each example's place.
static func run(game: Game, examples: Array) -> Dictionary:
	game.copy_in("res://support/examples/stage")
	for file in ["suite.gd", "difference.gd", "error_log.gd"]:
		game.write("support/" + file, FileAccess.get_file_as_bytes("res://support/" + file))
	game.write("encoder.onnx", FileAccess.get_file_as_bytes("res://fixtures/onnx/transformer.onnx"))
	for index in examples.size():
		game.write("examples/%d.gd" % index, examples[index].source())
	var run := game.godot(["--fixed-fps", "60", "--quit-after", "1000000", "-s", "player.gd"])

	var expected := RegEx.create_from_string("(?s)== a test's errors.*?== end")
	# What comes before the first example is about the props.
	var outputs := expected.sub(run.output, "", true).split("== example\n")
	var faults := {}
	for index in range(-1, examples.size()):
		var output := outputs[index + 1] if index + 1 < outputs.size() else "it never started"
		if "ERROR" in output or "== done" not in output:
			faults[examples[index].place if index >= 0 else "the props"] = output
	if run.code != 0:
		faults["the exit code"] = str(run.code)
	return faults


static func _path(relative: String) -> String:
	return ProjectSettings.globalize_path("res://").path_join("..").path_join(relative)
