extends "suite.gd"
## What the ONNX suites share.

const FIXTURES := "res://fixtures/onnx/"
## Files by other people, which the repository does not hold.
const OUTSIDE := "../../shared/onnx/"


func fixture(name: String) -> OnnxModel:
	return OnnxModel.from_file(FIXTURES + name + ".onnx")


func read_json(path: String):
	return JSON.parse_string(FileAccess.get_file_as_string(path))


func write_file(path: String, bytes: PackedByteArray) -> String:
	DirAccess.make_dir_recursive_absolute(path.get_base_dir())
	FileAccess.open(path, FileAccess.WRITE).store_buffer(bytes)
	return path


func layer_names(model: Sequential) -> Array:
	return model.layers.map(func(layer): return layer.get_class())


## Returns "", and says so, where the outside files are not there.
func outside_folder() -> String:
	var folder := ProjectSettings.globalize_path("res://").path_join(OUTSIDE).simplify_path()
	if DirAccess.dir_exists_absolute(folder):
		return folder
	print("skipped: there are no outside files in ", folder)
	return ""
