extends "res://support/suite.gd"

const Game := preload("res://support/gmind/game.gd")

const OLD := "var t = Tensor.new([1])\nfunc a(b): b.values.append(1)\n"


func test_help() -> void:
	var game := _game()
	for case in [[["--help"], "migrate"], [["migrate", "--help"], "--dry-run"]]:
		var run := game.cli(case[0], false)
		check(run.code == 0 and case[1] in run.output, str(run))
	check_eq(game.read("a.gd"), OLD)


func test_wrong_arguments_fail_and_change_nothing() -> void:
	var game := _game()
	for case in [
		[[], "Name a command"], [["../cli"], "`../cli`"], [["migrate", "--dryrun"], "`--dryrun`"]
	]:
		var run := game.cli(case[0])
		check(run.code == 2 and case[1] in run.output, str(run))
	check_eq(game.read("a.gd"), OLD)


func test_a_dry_run_shows_the_changes_and_makes_none() -> void:
	var game := _game()
	var before := game.snapshot()
	var run := game.cli(["migrate", "--dry-run"])
	check_eq(run.code, 0)
	for fragment in ["- var t = Tensor.new([1])", "+ var t = Tensor.create([1])", "res://a.gd:2: "]:
		check(fragment in run.output, run.output)
	check("ERROR" not in run.output and "WARNING" not in run.output, run.output)
	check_eq(game.snapshot(), before)


func test_json_is_the_last_line_and_progress_is_not_on_standard_output() -> void:
	var run := _game().cli(["migrate", "--json"], false)
	var result: Dictionary = JSON.parse_string(run.output.split("\n")[-1])
	check_eq([run.code, result.changed, result.backup], [0, ["res://a.gd"], "res://gmind_backup"])
	check_eq([result.left[0].file, result.left[0].line], ["res://a.gd", 2])
	check("Reading" not in run.output)


func test_a_failure_exits_with_one() -> void:
	var game := _game()
	game.write("a.gd.migrating/in_the_way", "")
	var run := game.cli(["migrate", "--json"], false)
	check_eq(run.code, 1)
	check("res://a.gd" in JSON.parse_string(run.output).error)


func _game() -> Game:
	var game := Game.new(scratch_dir(), {"a.gd": OLD})
	game.install_noggin()
	return game
