extends "res://support/suite.gd"
## Checks of what the migration makes of a few lines of code.

const Game := preload("res://support/gmind/game.gd")

const SCRIPT := "res://script.gd"
const HEADER := "func run(net: Sequential, layer: Dense, t: Tensor, thing):"


## A script with the lines as the body of HEADER, so that the first of them is line 2.
func in_function(lines: String) -> String:
	return "%s\n%s\n" % [HEADER, lines.indent("\t")]


func check_lines(before: String, after: String) -> void:
	check_script(in_function(before), in_function(after))


func check_lines_stay(lines: String) -> void:
	check_lines(lines, lines)


## Also checks that the result compiles, leaves nothing to do, and is final.
func check_script(before: String, after: String) -> void:
	var game := check_project({"script.gd": before}, {"script.gd": after})
	var script := GDScript.new()
	script.source_code = game.read("script.gd")
	check_eq(script.reload(), OK, "compiling " + after)


## `after` has only the files that change.
func check_project(before: Dictionary, after: Dictionary) -> Game:
	var game := Game.new(scratch_dir(), before)
	game.install_gmind_scripts()
	check_eq(game.migrate().left, [], "left to do")
	for path in before:
		check_eq(game.read(path), after.get(path, before[path]), path)
	check(not game.plan().changes_files(), "a second run would change %s" % [after])
	return game


func plan_for(script: String) -> Game.Plan:
	var game := Game.new(scratch_dir(), {"script.gd": script})
	game.install_gmind_scripts()
	return game.plan()


func check_left(script: String, line: int, fragment: String) -> void:
	check_finding(plan_for(script).left, SCRIPT, line, fragment)


## Checks that there is exactly this one finding.
func check_finding(findings: Array, file: String, line: int, fragment: String) -> void:
	if check(findings.size() == 1, "expected one finding with `%s`, got %s" % [fragment, findings]):
		check_eq([findings[0].file, findings[0].line], [file, line], fragment)
		check(fragment in findings[0].message, "`%s` is not in %s" % [fragment, findings[0]])
