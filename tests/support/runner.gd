extends Node
## Runs the suites, prints a line for each test, and quits. `run.gd` lists its arguments.

const ErrorLog := preload("res://support/error_log.gd")
const Suite := preload("res://support/suite.gd")

var _errors := ErrorLog.new()
var _suites_dir := "res://suites"
var _suite_filters: Array[String] = []
var _test_filter := ""
var _timeout_seconds := 300.0
var _passed := 0
var _failed := 0


func _ready() -> void:
	_read_arguments()
	if OS.has_feature("template"):
		# The fixtures under a `.gdignore`, which no export includes.
		var folder := "" if OS.has_feature("web") else OS.get_executable_path().get_base_dir()
		ProjectSettings.load_resource_pack(folder + "/ignored.zip")
	OS.add_logger(_errors)
	await get_tree().process_frame
	for path in _find_suites(_suites_dir):
		if _suite_filters.is_empty() or _suite_filters.any(func(it): return not it or it in path):
			await _run_suite(path)
	if _passed + _failed == 0:
		_record("run.gd", ["no test matches %s" % OS.get_cmdline_user_args()])
	OS.remove_logger(_errors)
	print("%d passed, %d failed" % [_passed, _failed])
	get_tree().quit(1 if _failed > 0 else 0)


func _read_arguments() -> void:
	for argument in OS.get_cmdline_user_args():
		if argument.begins_with("--suites="):
			_suites_dir = argument.get_slice("=", 1)
		elif argument.begins_with("--timeout="):
			_timeout_seconds = argument.get_slice("=", 1).to_float()
		else:
			_suite_filters.append(argument.get_slice("::", 0))
			_test_filter = argument.get_slice("::", 1) if "::" in argument else ""


func _find_suites(dir: String) -> Array[String]:
	var paths: Array[String] = []
	for file in DirAccess.get_files_at(dir):
		if file.begins_with("test_") and file.ends_with(".gd"):
			paths.append(dir.path_join(file))
	for child in DirAccess.get_directories_at(dir):
		paths.append_array(_find_suites(dir.path_join(child)))
	return paths


func _run_suite(path: String) -> void:
	var title := path.trim_prefix(_suites_dir + "/").trim_suffix(".gd")
	var script := load(path) as GDScript
	var problems := _errors.take().map(str)
	if script == null or not script.can_instantiate() or not problems.is_empty():
		_record(title, ["the suite does not load"] + problems)
		return
	var tests := script.get_script_method_list().map(func(method): return method.name)
	tests = tests.filter(func(test): return test.begins_with("test_"))
	if tests.is_empty():
		_record(title, ["the suite has no test_* function"])
	for test in tests:
		if _test_filter.is_empty() or _test_filter in test:
			_record("%s::%s" % [title, test], await _run_test(script, test))


func _run_test(script: GDScript, test: String) -> Array:
	var instance = script.new()
	if instance is not Suite:
		return ['the suite must extend "res://support/suite.gd"']
	instance.error_log = _errors
	get_tree().root.add_child(instance)
	var deadline := Time.get_ticks_msec() + _timeout_seconds * 1000.0
	instance.begin_test(test)
	while instance.test_is_running and Time.get_ticks_msec() < deadline:
		await get_tree().process_frame
	var failures: Array = instance.end_test()
	instance.free()
	# Deferred calls and queued frees belong to the test that made them.
	await get_tree().process_frame
	return failures + _errors.take().map(func(error): return "unexpected %s" % error)


func _record(title: String, failures: Array) -> void:
	if failures.is_empty():
		_passed += 1
		print("ok    ", title)
		return
	_failed += 1
	print("FAIL  ", title)
	for failure in failures:
		print("        ", failure)
