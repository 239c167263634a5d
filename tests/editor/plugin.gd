@tool
extends EditorPlugin
## Runs the suites beside it inside the editor, prints a line for each test, and closes the editor.
## `suites/editor/test_editor.gd` starts it, in a project of its own.

const ErrorLog := preload("res://support/error_log.gd")
const TEST_SECONDS := 120

var _errors := ErrorLog.new()
var _has_imported := false
var _calm_frames := 0


func _ready():
	EditorInterface.get_resource_filesystem().sources_changed.connect(_note_import.unbind(1))


func _note_import():
	_has_imported = true


# Not an `await`, which the first scan cancels as it finds the extension and reloads all scripts.
func _process(_delta):
	var is_scanning := EditorInterface.get_resource_filesystem().is_scanning()
	_calm_frames = _calm_frames + 1 if _has_imported and not is_scanning else 0
	if _calm_frames == 10:
		set_process(false)
		_run_all()


func _run_all():
	OS.add_logger(_errors)
	var folder: String = get_script().resource_path.get_base_dir() + "/suites/"
	for file in DirAccess.get_files_at(folder):
		if file.get_extension() == "gd":
			await _run_suite(load(folder + file))
	OS.remove_logger(_errors)
	print("editor tests: done")
	get_tree().quit()


func _run_suite(script: GDScript):
	for method in script.get_script_method_list():
		var title := "%s::%s" % [script.resource_path.get_file().get_basename(), method.name]
		var filter := OS.get_environment("NOGGIN_EDITOR_TESTS")
		if not method.name.begins_with("test_") or (filter and filter not in title):
			continue
		var suite = script.new()
		suite.error_log = _errors
		add_child(suite)
		var deadline := Time.get_ticks_msec() + TEST_SECONDS * 1000
		suite.begin_test(method.name)
		while suite.test_is_running and Time.get_ticks_msec() < deadline:
			await get_tree().process_frame
		var failures: Array = suite.end_test() + _errors.take().map(str)
		EditorInterface.inspect_object(null)
		suite.free()
		EditorInterface.stop_playing_scene()
		print("editor test: ", JSON.stringify([title, failures]))
