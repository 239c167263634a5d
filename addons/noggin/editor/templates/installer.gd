@tool
extends RefCounted
## Puts the agents' script templates where the Attach Script dialog looks for them.
##
## An addon cannot register a template, and the dialog reads two folders: the project's and the
## editor's. These go to the editor's, which leaves the project as it is.

const CLASSES := ["LearningAgent", "LearningAgent2D", "LearningAgent3D"]


## A template that is already there stays, since the user may have edited it.
static func install(source_folder: String) -> void:
	var templates := EditorInterface.get_editor_paths().get_config_dir() + "/script_templates"
	for type: String in CLASSES:
		var source := source_folder.path_join(type + ".txt")
		var target := templates.path_join(type).path_join("noggin_agent.gd")
		if FileAccess.file_exists(source) and not FileAccess.file_exists(target):
			if DirAccess.make_dir_recursive_absolute(target.get_base_dir()) == OK:
				DirAccess.copy_absolute(source, target)
