extends RefCounted
## The files that Godot sees in a project, without Noggin's own.

const OWN_FOLDER := "res://addons/noggin"

var files := PackedStringArray()
## Folders that are links or cannot be read. A link may lead out of the project, or in a circle.
var skipped_folders := PackedStringArray()

var _root: String


func _init(root: String) -> void:
	_root = root
	_add_folder("res://")


func _add_folder(path: String) -> void:
	var folder := DirAccess.open(_root.path_join(path.trim_prefix("res://")))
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
		else:
			_add_folder(inner)
