extends "res://support/suite.gd"
## What a user does with the zip or the addon's folder that `NOGGIN_PACKAGE` names.
## `cargo xtask test --package` and `--clone` run this.

const Arena := preload("res://support/tasks/arena.gd")
const CartPole := preload("res://support/tasks/cart_pole.gd")
const Examples := preload("res://support/examples/project.gd")
const Game := preload("res://support/gmind/game.gd")

const ADDON := "addons/noggin/"
const PRESET := """[preset.0]
name="Game"
platform="%s"
runnable=true
export_filter="all_resources"
include_filter=""
exclude_filter="spare/*"
[preset.0.options]
custom_template/release=%s
binary_format/architecture="%s"
application/modify_resources=false
"""
const SPARES := ["model.gmind", "dense.onnx", "policy.safetensors", "model.safetensors"]

var _package := OS.get_environment("NOGGIN_PACKAGE")


func test_the_manifest_names_every_library_and_nothing_that_is_missing():
	var files = _files()
	var manifest = ConfigFile.new()
	check_eq(manifest.parse(files[ADDON + "noggin.gdextension"].get_string_from_utf8()), OK)
	var named = []
	for section in ["libraries", "icons"].filter(manifest.has_section):
		for key in manifest.get_section_keys(section):
			named.append(ADDON + manifest.get_value(section, key))
	check_eq(named.filter(func(path): return path not in files), [], "missing")
	var libraries = files.keys().filter(func(path): return path.begins_with(ADDON + "bin/"))
	check(not libraries.is_empty(), "no library")
	check_eq(libraries.filter(func(path): return path not in named), [], "not named")

	var plugin = ConfigFile.new()
	plugin.parse(files[ADDON + "plugin.cfg"].get_string_from_utf8())
	check_eq(plugin.get_value("plugin", "version"), Noggin.version())
	if _package.ends_with(".zip"):
		_check_the_zip(files)


func test_an_empty_project_imports_cleanly_and_runs_the_readme():
	var game = _game()
	_check_clean(game.godot(["--import"]))
	var examples = Examples.examples_of("README.md")
	check(not examples.is_empty())
	check_eq(Examples.run(game, examples), {})


func test_a_release_export_has_the_editors_outputs_trains_and_outlives_missing_models():
	var game = _game()
	game.copy_in("res://package/game")
	game.write("cart_pole.gd", FileAccess.get_file_as_bytes("res://support/tasks/cart_pole.gd"))
	_add_models(game, "models/")
	_add_models(game, "spare/")
	var program = _export(game)
	var in_editor = game.godot(["--fixed-fps", "60", "--quit-after", "10000"])
	_check_clean(in_editor)
	var exported = _run_from_an_empty_folder(program)
	check_eq(exported.code, 0, exported.output)

	var expected = _findings(in_editor)
	var found = _findings(exported)
	check_eq([expected.is_export, found.is_export], [false, true])
	check(expected.outputs.values().all(func(output): return output.size() > 1), str(expected))
	check_eq(found.outputs, expected.outputs)
	check(found.returns[0] < 40 and found.returns[1] > 100, str(found.returns))
	check_eq(expected.spares, [2, 3, 1, true])
	check_eq(found.spares, [0, 0, 0, false])
	for file in SPARES:
		check("res://spare/" + file in exported.output, file + " is not in " + exported.output)


func _check_the_zip(files: Dictionary):
	check_eq(_package.get_file(), "noggin-%s.zip" % Noggin.version())
	var outside = files.keys().filter(func(path): return not path.begins_with(ADDON))
	check_eq(outside, ["noggin-readme.txt"])
	check("MIT" in files[ADDON + "LICENSE.txt"].get_string_from_utf8())
	var notices = files[ADDON + "THIRD-PARTY-LICENSES.txt"].get_string_from_utf8()
	for fragment in ["godot-core v", "Mozilla Public License", "rten v", "Apache License"]:
		check(fragment in notices, fragment)


## By their paths in a project.
func _files(folder := "") -> Dictionary:
	var files = {}
	if _package.ends_with(".zip"):
		var zip = ZIPReader.new()
		check_eq(zip.open(_package), OK)
		for path in zip.get_files():
			files[path] = zip.read_file(path)
		return files
	for file in DirAccess.get_files_at(_package.path_join(folder)):
		files[ADDON + folder + file] = FileAccess.get_file_as_bytes(_package + "/" + folder + file)
	for child in DirAccess.get_directories_at(_package.path_join(folder)):
		files.merge(_files(folder + child + "/"))
	return files


func _game() -> Game:
	return Game.new(scratch_dir().path_join("my game"), _files())


func _add_models(game: Game, folder: String):
	var model = Sequential.mlp([4, 8, 2], "sigmoid")
	for file in ["model.safetensors", "model.gmind"]:
		check_eq(model.save_model(game.root.path_join(folder + file)), OK)
	for file in ["dense.onnx", "dense.weights", "residual.onnx"]:
		game.write(folder + file, FileAccess.get_file_as_bytes("res://fixtures/onnx/" + file))
	var arena = Arena.new(CartPole, 1)
	add_child(arena)
	var trainer = arena.add_trainer()
	trainer.step()
	check_eq(trainer.policy.save(game.root.path_join(folder + "policy.safetensors")), OK)


## Exports a project that has never been opened, as a build server does.
func _export(game: Game) -> String:
	var is_windows = OS.get_name() == "Windows"
	var template = JSON.stringify(OS.get_environment("NOGGIN_EXPORT_TEMPLATE"))
	var platform = "Windows Desktop" if is_windows else "Linux"
	game.write("export_presets.cfg", PRESET % [platform, template, Engine.get_architecture_name()])
	var program = scratch_dir().path_join("game.exe" if is_windows else "game")
	_check_clean(game.godot(["--export-release", "Game", program]))
	return program


func _run_from_an_empty_folder(program: String) -> Dictionary:
	var command = [program, "--headless", "--fixed-fps", "60", "--quit-after", "10000"]
	if OS.get_name() == "Linux":
		command = ["env", "--chdir", scratch_dir()] + command
	var output = []
	var code = OS.execute(command[0], command.slice(1), output, true)
	return {"code": code, "output": output[0]}


func _findings(run: Dictionary) -> Dictionary:
	check("found {" in run.output, run.output)
	return JSON.parse_string(run.output.get_slice("found {", 1).get_slice("\n", 0).insert(0, "{"))


func _check_clean(run: Dictionary):
	check_eq(run.code, 0, run.output)
	check("ERROR" not in run.output and "WARNING" not in run.output, run.output)
