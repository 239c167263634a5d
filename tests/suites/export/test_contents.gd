extends "res://support/suite.gd"
## What an export holds. A zip needs no export template, and Godot can run it.

const ExportPreset := preload("res://support/export_preset.gd")
const Game := preload("res://support/gmind/game.gd")

const MANIFEST := "addons/noggin/noggin.gdextension"
const FILES := {
	"project.godot": 'config_version=5\n[application]\nrun/main_scene="res://main.tscn"\n',
	"main.tscn":
	"""[gd_scene format=3]
[ext_resource type="Script" path="res://editor/main.gd" id="1"]
[node name="Main" type="Node"]
script = ExtResource("1")
""",
	"editor/main.gd":
	'extends Node\nfunc _ready():\n\tprint("sum ", Tensor.ones([3]).sum().item())\n',
	"addons/noggin_extras/editor/tool.gd": "extends Node\n",
}


func test_a_whole_project_is_exported_without_the_addons_tools():
	var files = _export_and_play("all_resources")
	check("addons/noggin_extras/editor/tool.gd.remap" in files, str(files))


func test_selected_scenes_get_the_extension():
	var files = _export_and_play("scenes")
	check_eq(files.filter(func(path): return "noggin_extras" in path), [])


func test_an_extension_that_a_filter_adds_too_is_there_once():
	_export_and_play("resources", "*.gdextension")


func test_a_platform_without_a_library_is_reported_at_export():
	var project = Game.new(scratch_dir(), FILES)
	project.install_noggin()
	var preset := ExportPreset.text().replace(Engine.get_architecture_name(), "x86_32")
	project.write("export_presets.cfg", preset)
	var exported = project.godot(["--export-pack", "Game", scratch_dir().path_join("game.zip")])
	check("the addon has no library for this export's platform" in exported.output, exported.output)


## Returns the exported files.
func _export_and_play(mode: String, include := "") -> Array:
	var project = Game.new(scratch_dir(), FILES)
	project.install_noggin()
	project.write("export_presets.cfg", ExportPreset.text(mode, include))
	var game = scratch_dir()
	var pack = game.path_join("game.zip")
	var exported = project.godot(["--export-pack", "Game", pack])
	check(exported.code == 0 and "ERROR" not in exported.output, exported.output)
	check("autoload" not in project.read("project.godot"), "the project's settings changed")

	var zip = ZIPReader.new()
	check_eq(zip.open(pack), OK)
	var files = Array(zip.get_files()).filter(func(path): return not path.ends_with("/"))
	check_eq(files.filter(func(path): return path.begins_with("addons/noggin/")), [MANIFEST])
	check_eq(files.filter(func(path): return path.ends_with(".ctex")), [], "icons")

	var player = Game.new(game)
	player.copy_in("res://addons/noggin/bin", "addons/noggin/bin")
	check_eq(player.play(["--main-pack", pack]), {code = 0, output = "sum 3.0"})
	return files
