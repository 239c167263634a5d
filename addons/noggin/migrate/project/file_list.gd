extends RefCounted
## The files that Godot sees in a project, without Noggin and other addons that never name G-Mind.

const Api := preload("../gmind_api.gd")

const ADDONS := "res://addons"
const OWN_FOLDER := ADDONS + "/noggin"

var files := PackedStringArray()
## Folders that are links or cannot be read. A link may lead out of the project, or in a circle.
var skipped_folders := PackedStringArray()

var _root: String
var _gmind_name := RegEx.create_from_string(r"\b(?:g_mind|%s)\b" % "|".join(Api.MEMBERS.keys()))


func _init(root: String) -> void:
	_root = root
	_add_folder("res://")


func _add_folder(path: String) -> void:
	var folder := DirAccess.open(_absolute(path))
	if folder == null:
		skipped_folders.append(path)
		return
	var is_other_project := path != "res://" and folder.file_exists("project.godot")
	if folder.file_exists(".gdignore") or is_other_project:
		return
	for file in folder.get_files():
		files.append(path.path_join(file))
	for name in folder.get_directories():
		var inner := path.path_join(name)
		if inner == OWN_FOLDER or name.begins_with("."):
			continue
		if folder.is_link(name):
			skipped_folders.append(inner)
			continue
		var count_before := files.size()
		_add_folder(inner)
		if path == ADDONS and not Array(files.slice(count_before)).any(_names_gmind):
			files.resize(count_before)


func _names_gmind(path: String) -> bool:
	if _gmind_name.search(path):
		return true
	if path.get_extension() not in ["gd", "tscn", "tres"]:
		return false
	return _gmind_name.search(FileAccess.get_file_as_string(_absolute(path))) != null


func _absolute(path: String) -> String:
	return _root.path_join(path.trim_prefix("res://"))
