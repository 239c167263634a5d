extends "res://support/editor_suite.gd"

## Its reward varies a little. With the same for each decision, a resumed trainer would warn.
const AGENT := """extends LearningAgent
func _action_space(): return ActionSpace.create(0, [2])
func _observe(): return [1.0]
func _act(action):
	add_reward(action[0] - randf() * 0.01)
	record_stat("chose_one", action[0])
	end_episode()
	if "watch" in OS.get_cmdline_user_args():
		FileAccess.open("res://watched.txt", FileAccess.WRITE).store_string(str(action[0]))
		get_tree().quit()
"""
const RUNS := "res://training_runs/"

var _panel: Control


func test_a_scene_is_trained_stopped_resumed_watched_and_compared():
	FileAccess.open("res://chooser.gd", FileAccess.WRITE).store_string(AGENT)
	var agent := LearningAgent.new()
	agent.set_script(load("res://chooser.gd"))
	var title: String = await _open([agent])
	named(_panel, "Steps").value = 1e9
	named(_panel, "Copies").value = 4
	_press("Train")
	check(named(_panel, "Watch").disabled and named(_panel, "Resume").disabled)
	await until(func(): return _last("Return", "1_" + title).y > 0.9, "for it to learn")
	check(_last("Chose One", "1_" + title).y > 0.5)
	_press("Stop")
	await until(func(): return not named(_panel, "Resume").disabled)
	check("stopped" in str(texts(_panel)), str(texts(_panel)))
	var saved := _saved_steps("1_" + title)
	check(saved >= _last("Return", "1_" + title).x, "it saved first")

	_press("Watch")
	var watched := func(): return NogginCommandLine.read_beside_writer("res://watched.txt", 0, 9)
	await until(func(): return watched.call().get_string_from_utf8() == "1.0")
	_press("Resume")
	await until(func(): return _last("Return", "1_" + title).x > saved)
	check(_last("Return", "1_" + title).y > 0.9 and _points("Return", "1_" + title)[0].x <= saved)
	_press("Stop")
	await until(func(): return not named(_panel, "Resume").disabled)

	named(_panel, "Steps").value = 5000
	_press("Train")
	await until(func(): return "5,000 of 5,000 steps, finished" in texts(_panel))
	check_eq(_plot("Return").get_curve_names(), ["1_" + title, "2_" + title])
	_press("Resume")
	await until(func(): return "10,000 of 10,000 steps, finished" in texts(_panel))
	check_eq(_saved_steps("2_" + title), 10_000)
	_press("Save Policy")
	var dialog: Window = _panel.find_children("*", "EditorFileDialog", false, false)[0]
	dialog.hide()
	dialog.file_selected.emit("res://chooser.safetensors")
	check_eq(AgentPolicy.from_file("res://chooser.safetensors").act([1.0]), [1])

	var later: Control = _panel.get_script().new()
	add_child(later)
	_panel = later
	await until(func(): return "10,000 of 10,000 steps, finished" in texts(_panel))
	check_eq(named(_panel, "Runs").get_root().get_child_count(), 2, "a later session has them")


func test_a_scene_without_an_agent_says_so():
	await _open([Node.new()])
	_press("Train")
	await until(func(): return "needs an active node" in str(texts(_panel)))
	await until(func(): return named(_panel, "Stop").disabled)


## Returns the name of the scene's file.
func _open(nodes: Array) -> String:
	var scene := await open_scene(nodes)
	_panel = scripted(get_tree().root, "training/panel.gd")[0]
	scripted(get_tree().root, "panels.gd")[0].make_bottom_panel_item_visible(_panel)
	await until(func(): return named(_panel, "Scene").text == scene.scene_file_path.get_file())
	return scene.scene_file_path.get_file().get_basename()


func _press(button: String) -> void:
	check(not named(_panel, button).disabled, button)
	named(_panel, button).pressed.emit()


func _plot(title: String) -> TrainingPlot:
	var plots := _panel.find_children("*", "TrainingPlot", true, false)
	return plots.filter(func(plot): return plot.title == title).pop_front()


func _points(title: String, run: String) -> PackedVector2Array:
	return _plot(title).get_points(run) if _plot(title) else PackedVector2Array()


func _last(title: String, run: String) -> Vector2:
	return _points(title, run)[-1] if _points(title, run) else Vector2.ZERO


func _saved_steps(run: String) -> int:
	var status := FileAccess.get_file_as_bytes(RUNS + run + "/policy.checkpoint.safetensors")
	var header := status.slice(8, 8 + status.decode_u64(0)).get_string_from_utf8()
	return (
		RegEx
		. create_from_string(r'"counters\W+.*?"steps\W+(\d+)')
		. search(header)
		. strings[1]
		. to_int()
	)
