extends "res://support/suite.gd"
## The GPU device without a driver, and beside each of Godot's renderers.

const ChildGodot := preload("res://support/child_godot.gd")
const Display := preload("res://support/display.gd")


func test_no_driver_is_loaded_until_a_gpu_is_asked_for() -> void:
	if OS.get_name() != "Linux" or Noggin.devices().size() == 1:
		skip("this reads Linux's /proc, and needs a GPU or lavapipe")
		return
	var child := ChildGodot.run_tests("test_devices.gd::no_driver")
	check(child.is_clean, child.summary)


func test_without_a_driver_there_is_the_cpu_and_one_error() -> void:
	if OS.get_name() != "Linux":
		skip("only on Linux does a variable hide every driver")
		return
	var hiding := "export VK_DRIVER_FILES=/none VK_ICD_FILENAMES=/none"
	var child := ChildGodot.run_tests("test_devices.gd::without", hiding)
	check(child.is_clean, child.summary)


func test_it_works_beside_each_renderer() -> void:
	if not (Display.is_available() and Display.has_vulkan()) or Noggin.devices().size() == 1:
		skip("this needs a display, and a GPU or lavapipe")
		return
	for method in ["forward_plus", "mobile", "gl_compatibility"]:
		var command := Display.with_renderer(
			ChildGodot.test_command("test_devices.gd::beside"), method
		)
		var output := []
		var exit_code := OS.execute(command[0], command.slice(1), output, true)
		check(exit_code == 0 and "1 passed" in output[0], "%s: %s" % [method, output[0]])
