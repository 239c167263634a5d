extends "res://support/suite.gd"
## A script written against a release keeps working in every later one.

const Api := preload("res://support/api.gd")
const Recorder := preload("res://support/record_api.gd")


func test_nothing_released_has_gone_or_changed():
	var current = Api.listing()
	for line in FileAccess.get_file_as_string(Recorder.RELEASED).split("\n", false):
		check(line in current, "no longer holds: " + line)
