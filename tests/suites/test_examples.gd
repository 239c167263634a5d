extends "res://support/suite.gd"
## Runs the GDScript examples in the editor's help and in the manual.

const PAGES := ["README.md", "docs/tensors.md", "docs/models.md", "docs/files.md"]
const HELP := ["src/layers", "src/sequential", "src/tensor", "src/training"]

var _repository := ProjectSettings.globalize_path("res://").path_join("..")


func test_the_manual():
	for page in PAGES:
		await _run_examples(page, FileAccess.get_file_as_string(_repository.path_join(page)))
	DirAccess.remove_absolute("user://brains/guard.safetensors")


func test_the_help():
	var comment = RegEx.create_from_string("(?m)^ */// ?")
	for folder in HELP:
		for file in DirAccess.get_files_at(_repository.path_join(folder)):
			var source = FileAccess.get_file_as_string(_repository.path_join(folder + "/" + file))
			await _run_examples(file, comment.sub(source, "", true).replace("    ", "\t"))


func _run_examples(place: String, text: String):
	for found in RegEx.create_from_string("(?s)```gdscript\n(.*?)```").search_all(text):
		var example = found.get_string(1)
		var script = GDScript.new()
		var is_whole = example.begins_with("extends")
		script.source_code = example if is_whole else "func run():\n" + example.indent("\t")
		if check_eq(script.reload(), OK, place):
			var instance = script.new()
			if not is_whole:
				await instance.run()
			elif instance is Node:
				instance.free()
		check_eq(error_log.take(), [], place + ": " + example)
