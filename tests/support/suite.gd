extends Node
## What every suite extends. Each test runs on a new instance, which is in the scene tree.

const Difference := preload("res://support/difference.gd")
const ErrorLog := preload("res://support/error_log.gd")

var error_log: ErrorLog
var test_is_running := false

var _check_count := 0
var _is_skipped := false
var _check_failures := []
var _scratch_dirs: Array[DirAccess] = []


## Fails the test unless `condition` holds. Like every check, returns whether it passed.
func check(condition: bool, message := "") -> bool:
	_check_count += 1
	if not condition:
		_check_failures.append("%s: %s" % [_caller(), message if message else "check failed"])
	return condition


## Compares exactly. Arrays, packed arrays, tensors and dictionaries compare by content.
func check_eq(actual, expected, label := "") -> bool:
	return check_close(actual, expected, 0.0, label)


## Like `check_eq`, but numbers may differ by `tolerance` × max(1, |expected|).
func check_close(actual, expected, tolerance := 1e-5, label := "") -> bool:
	var difference := Difference.between(actual, expected, tolerance)
	return check(difference.is_empty(), (label + difference).trim_prefix(": "))


## Checks that exactly one error was logged since the test began or last called this, and that it
## contains every fragment. Script errors and Rust panics never count as the expected error.
func expect_error(fragments: Array) -> bool:
	var errors := error_log.take()
	if errors.size() != 1 or errors[0].is_script_error or "[panic" in errors[0].text:
		return check(false, "expected one error with %s, got %s" % [fragments, errors])
	var missing := fragments.filter(func(fragment): return str(fragment) not in errors[0].text)
	return check(missing.is_empty(), "%s missing from %s" % [missing, errors[0]])


## Like `expect_error`, for a call that must have returned an invalid object.
func expect_invalid(result, fragments: Array) -> bool:
	var is_invalid := check(result != null and not result.is_valid(), "not an invalid object")
	return expect_error(fragments) and is_invalid


## Says that the test cannot run here, and excuses it from checking anything.
func skip(reason: String) -> void:
	_is_skipped = true
	print("skipped: ", reason)


## Returns the absolute path of a new empty folder, which is removed after the test.
func scratch_dir() -> String:
	_scratch_dirs.append(DirAccess.create_temp("noggin-test-%d" % OS.get_process_id()))
	var dir: DirAccess = _scratch_dirs.back()
	dir.include_hidden = true
	return dir.get_current_dir()


func begin_test(test: String) -> void:
	test_is_running = true
	await call(test)
	test_is_running = false


## Cleans up and returns the test's failures.
func end_test() -> Array:
	_scratch_dirs.clear()
	if test_is_running:
		return _check_failures + ["timed out"]
	return _check_failures if _check_count > 0 or _is_skipped else ["checked nothing"]


func _caller() -> String:
	for frame in get_stack():
		if not frame.source.begins_with("res://support/"):
			return "%s:%d" % [frame.source.get_file(), frame.line]
	return "?"
