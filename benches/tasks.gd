extends RefCounted
## The tests' tasks for agents, which lie outside this project.


static func named(name: String) -> GDScript:
	var folder := ProjectSettings.globalize_path("res://").path_join("../tests/support/tasks")
	return load(folder.path_join(name + ".gd").simplify_path())
