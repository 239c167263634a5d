extends "res://support/suite.gd"
## The requests themselves are in `fixtures/children/`, since they need a process with a cap.

const ChildGodot := preload("res://support/child_godot.gd")

const ALSO_IN_EXPORT := true


func test_requests_past_a_limit_are_refused_within_2_gb():
	_check_with_megabytes("test_limits", 2048)


func test_memory_that_runs_out_is_an_error():
	_check_with_megabytes("test_memory", 500)


func _check_with_megabytes(filter: String, megabytes: int) -> void:
	if OS.get_name() != "Linux":
		skip("only Linux can cap a process's memory in this way")
		return
	# Every thread's stack counts towards the cap, so they get the usual size.
	var caps := "ulimit -c 0; ulimit -s 8192; ulimit -d %d" % (megabytes << 10)
	var child = ChildGodot.run_tests(filter, caps)
	check(child.is_clean, child.summary)
