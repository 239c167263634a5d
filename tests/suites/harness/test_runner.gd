extends "res://support/suite.gd"
## The runner must fail what should fail, or no other suite means anything.

const ChildGodot := preload("res://support/child_godot.gd")


func test_each_outcome_is_told_apart():
	var run := _run(["--suites=res://fixtures/harness", "--timeout=2"])
	check_eq(run.exit_code, 1)
	check("3 passed, 11 failed" in run.lines, "\n".join(run.lines))
	for line in run.lines:
		if "::test_" in line:
			check_eq(line.begins_with("ok"), "::test_pass" in line, line)


func test_scratch_folders_are_removed():
	var run := _run(["--suites=res://fixtures/harness", "outcomes::scratch"])
	check_eq(run.exit_code, 0)
	var dir: String = run.lines.filter(func(line): return line.begins_with("scratch="))[0].substr(8)
	check(dir.is_absolute_path() and not DirAccess.dir_exists_absolute(dir), dir)


func test_a_suite_that_does_not_parse_fails():
	var dir := scratch_dir()
	FileAccess.open(dir.path_join("test_broken.gd"), FileAccess.WRITE).store_line("func (")
	var run := _run(["--suites=" + dir])
	check_eq(run.exit_code, 1)
	check("FAIL  test_broken" in run.lines)


func test_a_filter_that_matches_nothing_fails():
	check_eq(_run(["no such suite"]).exit_code, 1)


func _run(arguments: Array) -> Dictionary:
	return ChildGodot.run("run.gd", arguments)
