extends "res://support/editor_suite.gd"

const GAME := "res://addons/editor_tests/game/main.tscn"

var _tab: Control
var _state := {}


func test_the_tab_follows_and_steers_a_running_game():
	_tab = scripted(get_tree().root, "debugger/tab.gd")[0]
	EditorInterface.play_custom_scene(GAME)
	if not await until(func(): return named(_tab, "Runs").item_count == 7):
		return
	check(_tab.visible, "it comes forward")
	await _steer_the_policy_trainer()
	await _steer_the_model_trainer()
	await _choose("Habits")
	await until(func(): return "Precision" in texts(_tab) and "kept_epoch" in _game())
	var shown := texts(_tab)
	check("Kept epoch %d\n" % _game().kept_epoch in "".join(shown), str(shown))
	check(_game().kept_epoch < _points("loss").size(), "it is not the last one")
	var first := shown.find("Precision") + 1
	check_eq(shown.slice(first, first + 3), ["[b]hide[/b]"] + _game().first_row)
	await _choose("ModelPopulation")
	await until(func(): return _points("best fitness").size() == 5)
	await _save(0, "res://best.safetensors")
	check_eq(Sequential.from_file("res://best.safetensors").predict([1]).size(), 1)
	await _choose("Optimizer")
	await until(func(): return _points("loss").size() == 4)
	check_close(_points("loss")[0].y, 9.0)
	await _choose("Main/Remote")
	check_eq(_points("return"), [Vector2(1, 2)])
	await _choose("BehaviorCloning")
	await until(func(): return _points("loss").size() == 3 and "ended" in str(texts(_tab)))
	await until(func(): return _monitor("Predictions") >= 100)
	check(_monitor("Inference Microseconds") > 0)

	await _choose("Main/Trainer")
	EditorInterface.stop_playing_scene()
	await until(func(): return named(_tab, "Pause").disabled)
	check(_points("mean return").size() > 1, "the curves stay")


func test_the_tab_holds_a_bounded_number_of_runs():
	_tab = scripted(get_tree().root, "debugger/tab.gd")[0]
	for id in 200:
		_tab.receive("figures", [id, "ModelTrainer", [[1, {loss = 1.0}]]])
		_tab.receive("gone", [id])
	check_eq(named(_tab, "Runs").item_count, _tab.MAX_RUNS)
	_tab.start_over()
	check_eq(texts(_tab), [_tab.NO_RUNS])


func test_an_evaluation_shows_the_classes_that_are_missed():
	_tab = scripted(get_tree().root, "debugger/tab.gd")[0]
	_tab.start_over()
	var figures := {loss = 0.5, accuracy = 0.88, recall = [0.967, 0.1], precision = [0.906, 0.25]}
	_tab.receive("result", [1, "ModelTrainer", figures.merged({confusion = [[87, 3], [9, 1]]})])
	await frames()
	check_eq(texts(named(_tab, "Classes")).slice(-5), ["1", "9", "1", "10.0%", "25.0%"])
	_tab.receive("result", [1, "ModelTrainer", figures])
	check_eq(texts(named(_tab, "Classes")).slice(3, 6), ["1", "10.0%", "25.0%"], "the worst first")
	_tab.receive("figures", [1, "ModelTrainer", [[1, {loss = 1.0}]]])
	check("Recall" not in texts(_tab), "more training outdates it")
	_tab.start_over()


func _steer_the_policy_trainer():
	await _choose("Main/Trainer")
	named(_tab, "Speed").value = 4
	await until(func(): return _game().get("speed_up") == 4.0)
	await until(func(): return _points("mean return").size() > 2)
	check_eq(_points("mean return")[-1].y, 5.0)
	check(_points("value loss").size() > 2)
	named(_tab, "Pause").button_pressed = true
	await until(func(): return _game().get("is_paused"))
	await _save(0, "res://policy.safetensors")
	check_eq(AgentPolicy.from_file("res://policy.safetensors").observation_size, 2)
	await _save(1, "res://checkpoint.safetensors")
	var resumed := PolicyTrainer.new()
	resumed.load_checkpoint("res://checkpoint.safetensors")
	await until(func(): return _game().get("steps") == resumed.steps)
	await _release_pause()
	await until(func(): return _game().get("steps", 0) > resumed.steps)
	resumed.free()


func _steer_the_model_trainer():
	await _choose("Curve fit")
	await until(func(): return _points("loss").size() > 2 and not named(_tab, "Pause").disabled)
	check(_points("loss")[-1].y < _points("loss")[0].y)
	check(not named(_tab, "Speed").editable)
	named(_tab, "Pause").button_pressed = true
	await until(func(): return _game().get("frames_without_an_epoch", 0) > 30)
	await _save(0, "res://model.onnx")
	check_eq(OnnxModel.from_file("res://model.onnx").predict([1, 2]).size(), 1)
	var epochs: float = _game().epochs
	await _release_pause()
	await until(func(): return _game().get("epochs", 0) > epochs)


## A status from before the pause may lift the button for a moment. Releasing it then says nothing.
func _release_pause():
	await until(func(): return named(_tab, "Pause").button_pressed)
	named(_tab, "Pause").button_pressed = false


func _choose(title: String):
	var chooser: OptionButton = named(_tab, "Runs")
	var is_listed := func():
		for item in chooser.item_count:
			if chooser.get_item_text(item).begins_with(title):
				chooser.select(item)
				chooser.item_selected.emit(item)
				return true
		return false
	await until(is_listed, "for " + title)


func _points(curve: String) -> PackedVector2Array:
	for plot in _tab.find_children("*", "TrainingPlot", true, false):
		var run: Control = plot.get_parent().get_parent()
		if plot.visible and run.visible and curve in plot.get_curve_names():
			return plot.get_points(curve)
	return []


func _save(item: int, path: String):
	var button: MenuButton = named(_tab, "Save")
	await until(func(): return not button.disabled)
	button.about_to_popup.emit()
	button.get_popup().index_pressed.emit(item)
	var dialog = _tab.find_children("*", "EditorFileDialog", false, false)[0]
	dialog.hide()
	dialog.file_selected.emit(path)
	await until(func(): return FileAccess.file_exists(path), "for " + path)


## What the game itself last wrote down. The file is empty while it is being written.
func _game() -> Dictionary:
	var json := JSON.new()
	var written := NogginCommandLine.read_beside_writer("res://.state", 0, 1 << 16)
	if json.parse(written.get_string_from_utf8()) == OK:
		_state = json.data
	return _state


func _monitor(title: String) -> float:
	var monitors = get_tree().root.find_children("*", "EditorPerformanceProfiler", true, false)[0]
	var item: TreeItem = monitors.find_children("*", "Tree", true, false)[0].get_root()
	while item and item.get_text(0) != title:
		item = item.get_next_in_tree()
	return item.get_tooltip_text(1).to_float() if item else -1.0
