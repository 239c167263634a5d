extends "res://support/command_suite.gd"
## Follows `docs/enemy.md`. Its buttons are the commands that they run.

const ExportPreset := preload("res://support/export_preset.gd")
const TutorialProject := preload("res://support/tutorial_project.gd")

const MAIN_SCENE := '[application]\nrun/main_scene="res://game.tscn"\n'
## One minute, in which nobody touches the keys.
const PLAY := ["--fixed-fps", "60", "--quit-after", "3600"]


func test_a_game_without_an_agent_is_exported_with_an_enemy_that_has_learned():
	var tutorial := TutorialProject.new(game)
	game.write("project.godot", game.read("project.godot") + MAIN_SCENE)
	var scripts := tutorial.follow(1)
	check_eq(game.godot(PLAY), {code = 0, output = ""})
	scripts += tutorial.follow(2) + tutorial.follow(3)
	check_eq(scripts, tutorial.page.count("```gdscript"), "every block must be run")

	# A third of the page's steps, which is enough to catch a player who stands still.
	var trained := json(
		"train training.tscn --steps 2e4 --copies 16 --seed 1 --out enemy.safetensors"
	)
	check_eq(trained.lesson, 1)
	var judged := json(
		"evaluate training.tscn --steps 1e4 --copies 16 --seed 2 --policy enemy.safetensors"
	)
	check(judged["stats/caught"] > 0.5, str(judged))

	tutorial.follow(5)
	game.write("export_presets.cfg", ExportPreset.text())
	var shipped := Game.new(scratch_dir())
	shipped.copy_in("res://addons/noggin/bin", "addons/noggin/bin")
	var exported := game.godot(["--export-pack", "Game", shipped.root + "/game.pck"])
	check(exported.code == 0 and "ERROR" not in exported.output, exported.output)
	var played := shipped.godot(["--main-pack", shipped.root + "/game.pck"] + PLAY)
	check(played.output.count("Caught!") >= 5 and "ERROR" not in played.output, played.output)
