extends RefCounted
## Godot's lists of extensions and global classes, which only the editor would bring up to date.

const Plan := preload("../plan.gd")
const Program := preload("../types/program.gd")
const TextFile := preload("text_file.gd")

const OWN_EXTENSION := "res://addons/noggin/noggin.gdextension"


static func migrate(program: Program, plan: Plan) -> void:
	var is_visible := DirAccess.dir_exists_absolute(plan.absolute("res://godot/imported"))
	var folder := "res://godot" if is_visible else "res://.godot"
	_migrate_extensions(TextFile.new(plan, folder.path_join("extension_list.cfg")), plan)
	_migrate_classes(
		TextFile.new(plan, folder.path_join("global_script_class_cache.cfg")), program, plan
	)


static func _migrate_extensions(file: TextFile, plan: Plan) -> void:
	var extensions := PackedStringArray()
	for line in file.text.split("\n", false):
		if line.strip_edges() not in plan.moves:
			extensions.append(line.strip_edges())
	if OWN_EXTENSION not in extensions and FileAccess.file_exists(plan.absolute(OWN_EXTENSION)):
		extensions.append(OWN_EXTENSION)
	if extensions or file.text:
		plan.cache_rewrites.append(file.rewrite("\n".join(extensions) + "\n", []))


static func _migrate_classes(file: TextFile, program: Program, plan: Plan) -> void:
	var cache := ConfigFile.new()
	if not file.is_intact or cache.parse(file.text) != OK:
		return
	var kept: Array[Dictionary] = []
	for entry: Dictionary in cache.get_value("", "list", []):
		if entry.get("path") in plan.moves:
			continue
		for key: String in ["class", "base"]:
			var name := String(entry.get(key, ""))
			if name in program.globals and program.globals[name].new_name:
				entry[key] = StringName(program.globals[name].new_name)
		kept.append(entry)
	cache.set_value("", "list", kept)
	plan.cache_rewrites.append(file.rewrite(cache.encode_to_text(), []))
