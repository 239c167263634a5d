extends SceneTree
## What `cargo xtask reference` runs.

const Reference := preload("res://support/help/reference.gd")


func _initialize() -> void:
	var reference := Reference.new()
	var folder := Reference.folder()
	DirAccess.make_dir_recursive_absolute(folder)
	for file in DirAccess.get_files_at(folder):
		DirAccess.remove_absolute(folder.path_join(file))
	for file in reference.files:
		FileAccess.open(folder.path_join(file), FileAccess.WRITE).store_string(
			reference.files[file]
		)
	for problem in reference.problems:
		push_error(problem)
	quit()
