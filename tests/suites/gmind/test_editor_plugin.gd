extends "res://support/suite.gd"
## In the editor, scripts without `@tool` are only half alive: their static variables stay unset.

const Game := preload("res://support/gmind/game.gd")

const SETTINGS := """config_version=5
[editor_plugins]
enabled=PackedStringArray("res://addons/noggin/plugin.cfg", "res://addons/user/plugin.cfg")
"""
const SCENE := """[gd_scene format=3]
[sub_resource type="GDScript" id="a"]
script/source = "extends Node
var label = [\\"[b]\\", Tensor.new([1])]"
[node name="A" type="Node"]
"""
const USER_MANIFEST := """[plugin]
name="User"
description=""
author=""
version=""
script="user.gd"
"""
const USER := """@tool
extends EditorPlugin
func _ready():
	await get_tree().process_frame
	for menu in get_tree().root.find_children("*", "PopupMenu", true, false):
		for index in menu.item_count:
			if menu.get_item_text(index) == "Migrate from G-Mind...":
				menu.index_pressed.emit(index)
	for dialog in get_tree().root.find_children("*", "ConfirmationDialog", true, false):
		if dialog.title == "Migrate from G-Mind":
			var details = dialog.find_children("*", "RichTextLabel", true, false)[0]
			print(details.get_parsed_text(), "backup: ", DirAccess.dir_exists_absolute("gmind_backup"))
			dialog.get_ok_button().pressed.emit()
			print(details.get_parsed_text())
"""


func test_the_menu_item_shows_a_dry_run_and_migrates_when_confirmed() -> void:
	var files := {
		"project.godot": SETTINGS,
		"a.tscn": SCENE,
		"addons/user/plugin.cfg": USER_MANIFEST,
		"addons/user/user.gd": USER,
	}
	var game := Game.new(scratch_dir(), files)
	game.install_noggin()
	game.load_extensions([Game.NOGGIN_EXTENSION])
	var output: String = game.godot(["--import"]).output
	for fragment in ['+ var label = ["[b]", Tensor.create([1])]', "backup: false", "Changed:"]:
		check(fragment in output, "%s is not in %s" % [fragment, output])
	check("SCRIPT ERROR" not in output, output)
	check_eq(game.read("a.tscn"), SCENE.replace(".new(", ".create("))
