extends "res://support/editor_suite.gd"
## Warnings, icons and templates, and that drivers are inert in the editor.

const Api := preload("res://support/api.gd")
const AgentReader := preload("res://addons/noggin/editor/warnings/agent_reader.gd")
const POLICY := "res://fixtures/agents/ppo.safetensors"
const AGENT := """extends LearningAgent2D
const GEARS = 4
@onready var eyes: RaySensor2D = $Eyes
func _action_space():
	return %s
func _act(_action):
	pass
func _observe():
	%s
"""


func test_a_trainer_says_why_it_has_no_agents():
	var scene = await open_scene([PolicyTrainer.new()])
	await _expect_warning("PolicyTrainer", 'There is no agent under "Arena"')
	var history := EditorInterface.get_editor_undo_redo()
	history.create_action("Add an agent")
	history.add_do_method(scene, "add_child", _agent())
	history.commit_action()
	await _expect_warning("PolicyTrainer", "")

	await open_scene([_agent(), with(PolicyTrainer.new(), {policy_name = "boss"})])
	await _expect_warning("PolicyTrainer", 'No agent has the policy_name "boss"')
	await open_scene([_agent(), with(RemoteTrainer.new(), {port = 0}), PolicyTrainer.new()])
	await _expect_warning("PolicyTrainer", "another driver")
	await _expect_warning("RemoteTrainer", "")


func test_drivers_say_what_they_lack():
	await open_scene([_agent(), PolicyRunner.new()])
	await _expect_warning("PolicyRunner", "It has no policy")
	await open_scene([_agent(), with(DemonstrationRecorder.new(), {save_path = "user://a.txt"})])
	await _expect_warning("DemonstrationRecorder", "_demonstrate()")
	await _expect_warning("DemonstrationRecorder", "End save_path in .json")
	await open_scene([with(PolicyTrainer.new(), {policy = load(POLICY), algorithm = SAC.new()})])
	await _expect_warning("PolicyTrainer", "Set algorithm to PPO")


func test_an_agent_says_what_its_script_lacks():
	var partial := LearningAgent.new()
	partial.set_script(script_of("extends LearningAgent\nfunc _observe():\n\treturn [1]"))
	await open_scene([LearningAgent3D.new(), partial, _agent()])
	await _expect_warning("LearningAgent3D", "needs a script")
	await _expect_warning("LearningAgent", "must define _action_space() and _act()")
	await _expect_warning("Car", "")


func test_sizes_that_do_not_fit_are_named():
	var policy: AgentPolicy = load(POLICY)
	var wide := _agent("ActionSpace.create(9, [GEARS])", "return %s" % [range(30)])
	await open_scene([wide, with(PolicyRunner.new(), {policy = policy})])
	var observes := '"Car" observes 30 values, but the policy observes %d'
	await _expect_warning("PolicyRunner", observes % policy.observation_size)
	await _expect_warning("PolicyRunner", "acts with 9 values, then a choice of 4, but the policy")
	var other := _agent("ActionSpace.create(1)", "return [1, 2, 3]")
	await open_scene([_agent(), other, with(PolicyTrainer.new(), {algorithm = DQN.new()})])
	await _expect_warning("PolicyTrainer", '"Car2" observes 3 values, but "Car" observes 2')
	await _expect_warning("PolicyTrainer", "DQN takes exactly one choice")


func test_sizes_are_read_only_where_they_are_plain():
	var rays := RaySensor2D.new()
	var seen := rays.get_observation_size()
	rays.free()
	var lengths := {
		"return PackedFloat32Array([1, max(2, 3)]) + $Eyes.observe()": seen + 2,
		"var all = eyes.observe(); all.append(1); all.append_array([1, 2]); return all": seen + 3,
		"var to = position; var all = [to.x]; all += [to.y]; return all": 2,
		"var all = [1]\n\tfor i in 3:\n\t\tall.append(i)\n\treturn all": -1,
		"var all = [1]; var same = all; same.append(2); return all": -1,
		"var all = [1]; all.resize(5); return all": -1,
		"var all = [1]; all.append_array(range(3)); return all": -1,
		"if active:\n\t\treturn [1, 2]\n\treturn [1]": -1,
		"return [1] + $Missing.observe()": -1,
	}
	for body in lengths:
		var agent := _agent("null", body)
		check_eq(maxi(-1, AgentReader.new(agent, {}).observation_size), lengths[body], body)
		agent.free()
	var spaces := {
		"ActionSpace.create(2, [3, GEARS])": [0, 0, 3, 4],
		'ActionSpace.new().add_discrete("a", 2).add_continuous("b")': [2, 0],
		"ActionSpace.create(team)": [],
		"ActionSpace.create(1, range(2, 4))": [],
		"ActionSpace.create(99999999999)": [],
	}
	for space in spaces:
		var agent := _agent(space)
		check_eq(AgentReader.new(agent, {}).actions, spaces[space], space)
		agent.free()


func test_drivers_do_nothing_in_the_editor_and_keep_their_settings():
	var settings := {
		policy = load(POLICY), speed_up = 50.0, checkpoint_path = "res://c.safetensors"
	}
	var agent := LearningAgent.new()
	agent.set_script(
		script_of("@tool\n" + AGENT.replace("2D\nconst", "\nconst") % ["null", "pass"])
	)
	agent.add_child(with(RaySensor2D.new(), {name = "Eyes"}))
	var remote = with(RemoteTrainer.new(), {port = 0, speed_up = 30.0})
	var scene = await open_scene([agent, with(PolicyTrainer.new(), settings), remote])
	var trainer: PolicyTrainer = scene.get_node("PolicyTrainer")
	trainer.speed_up = 40.0
	for _tick in 5:
		await get_tree().physics_frame
	trainer.step()
	expect_error(["PolicyTrainer", "editor"])
	check_eq([trainer.update(), trainer.steps, Engine.time_scale], [false, 0, 1.0])
	EditorInterface.save_scene_as(scene.scene_file_path, false)
	var saved := FileAccess.get_file_as_string(scene.scene_file_path)
	check(POLICY in saved and "speed_up = 40" in saved and "AGENT" not in saved, saved)


func test_every_class_has_an_icon_that_was_imported():
	var manifest := ConfigFile.new()
	manifest.load("res://addons/noggin/noggin.gdextension")
	for type in Api.classes():
		var path: String = "res://addons/noggin/" + manifest.get_value("icons", type, "")
		check(ResourceLoader.exists(path) and load(path) is Texture2D, type)
	await open_scene([PolicyTrainer.new()])
	check("icons/trainer.svg" in _item("PolicyTrainer").get_icon(0).resource_path)


func test_the_attach_script_dialog_offers_each_template():
	var dialog := ScriptCreateDialog.new()
	add_child(dialog)
	for type in ["LearningAgent", "LearningAgent2D", "LearningAgent3D"]:
		var path := "res://%s.gd" % type.to_snake_case()
		dialog.config(type, path, false, false)
		dialog.popup_centered()
		await frames()
		var menus := dialog.find_children("*", "OptionButton", true, false)
		check(type + ": Agent" in menus.map(func(menu): return menu.text), type)
		dialog.get_ok_button().pressed.emit()
		await frames()
		var agent: Node = ClassDB.instantiate(type)
		agent.set_script(load(path))
		var read := AgentReader.new(agent, {})
		check(read.observation_size > 0 and not read.actions.is_empty(), type)
		agent.free()


func _agent(space := "ActionSpace.create(1)", observe := "return [1, 2]") -> Node:
	var agent: Node = with(LearningAgent2D.new(), {name = "Car"})
	agent.set_script(script_of(AGENT % [space, observe]))
	agent.add_child(with(RaySensor2D.new(), {name = "Eyes"}))
	return agent


func _item(title: String) -> TreeItem:
	var dock: Node = get_tree().root.find_children("*", "SceneTreeDock", true, false)[0]
	var editors := dock.find_children("*", "SceneTreeEditor", true, false)
	var shown: Node = editors.filter(func(editor): return editor.is_visible_in_tree())[0]
	var item: TreeItem = shown.find_children("*", "Tree", false, false)[0].get_root()
	while item and item.get_text(0) != title:
		item = item.get_next_in_tree()
	return item


## What the scene dock shows beside the node, on one line.
func _warning(title: String) -> String:
	var item := _item(title)
	for button in item.get_button_count(0) if item else 0:
		var tooltip := item.get_button_tooltip_text(0, button)
		if "configuration warning" in tooltip:
			return RegEx.create_from_string("\\s+").sub(tooltip, " ", true)
	return ""


## With an empty `fragment`, that there is none.
func _expect_warning(title: String, fragment: String):
	var holds := func():
		return _item(title) and (fragment in _warning(title) if fragment else not _warning(title))
	if not await until(holds, "for: " + fragment):
		check(false, "got: " + _warning(title))
