extends RefCounted
## A Godot project in a scratch folder.

const Plan := preload("res://addons/noggin/migrate/plan.gd")
const Planner := preload("res://addons/noggin/migrate/planner.gd")
const Writer := preload("res://addons/noggin/migrate/writer.gd")

const FIXTURES := "res://fixtures/gmind"
const NOGGIN_EXTENSION := "res://addons/noggin/noggin.gdextension"
const GMIND_EXTENSION := "res://g_mind.gdextension"

var root: String


func _init(folder: String, files := {}) -> void:
	root = folder
	write("project.godot", "config_version=5\n[debug]\nfile_logging/enable_file_logging.pc=false\n")
	for path in files:
		write(path, files[path])


func write(path: String, content: Variant) -> void:
	DirAccess.make_dir_recursive_absolute(root.path_join(path).get_base_dir())
	var bytes: PackedByteArray = content.to_utf8_buffer() if content is String else content
	FileAccess.open(root.path_join(path), FileAccess.WRITE).store_buffer(bytes)


func read(path: String) -> String:
	return FileAccess.get_file_as_string(root.path_join(path))


func has(path: String) -> bool:
	return FileAccess.file_exists(root.path_join(path))


## A hash of every file, by path.
func snapshot(folder := "") -> Dictionary:
	var hashes := {}
	var dir := DirAccess.open(root.path_join(folder))
	dir.include_hidden = true
	for file in dir.get_files():
		hashes[folder.path_join(file)] = FileAccess.get_md5(root.path_join(folder).path_join(file))
	for child in dir.get_directories():
		hashes.merge(snapshot(folder.path_join(child)))
	return hashes


func copy_in(from: String, to := "") -> void:
	for file in DirAccess.get_files_at(from):
		write(
			to.path_join(file.trim_suffix(".txt")),
			FileAccess.get_file_as_bytes(from.path_join(file))
		)
	for child in DirAccess.get_directories_at(from):
		copy_in(from.path_join(child), to.path_join(child))


func install_gmind_scripts() -> void:
	copy_in(FIXTURES.path_join("library"))


func install_gmind_extension() -> void:
	var manifest := ConfigFile.new()
	manifest.set_value("configuration", "entry_symbol", "gdext_rust_init")
	manifest.set_value("configuration", "compatibility_minimum", "4.4")
	manifest.set_value(
		"libraries", OS.get_name().to_lower(), OS.get_environment("NOGGIN_RIVAL_LIBRARY")
	)
	write(GMIND_EXTENSION.get_file(), manifest.encode_to_text())


func install_noggin() -> void:
	copy_in("res://addons/noggin", "addons/noggin")


func load_extensions(paths: PackedStringArray) -> void:
	write(".godot/extension_list.cfg", "\n".join(paths) + "\n")


func plan() -> Plan:
	return Planner.new().plan(root)


func migrate() -> Plan:
	var planned := plan()
	var failure := Writer.new(planned).apply()
	if failure:
		push_error(failure)
	return planned


## Runs Godot on the project. Returns `code` and `output`, which may leave out standard error.
func godot(arguments: Array, with_errors := true) -> Dictionary:
	var output := []
	var all := ["--headless", "--no-header", "--path", root] + arguments
	var code := OS.execute(OS.get_executable_path(), all, output, with_errors)
	return {"code": code, "output": output[0].replace("\r", "").strip_edges()}


## `--quit-after` ends a run that a script error has kept from quitting.
func play(arguments := [], with_errors := true) -> Dictionary:
	return godot(["--quit-after", "100"] + arguments, with_errors)


func cli(arguments: Array, with_errors := true) -> Dictionary:
	return play(["-s", "addons/noggin/cli.gd", "--"] + arguments, with_errors)
