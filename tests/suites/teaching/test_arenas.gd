extends "res://support/agent_suite.gd"

const BOX := """extends Node
@export var outline: Shape{D}
func _ready(): $Body.position.x = 0.1 * get_parent().get_parent().get_index()
"""
## Each copy's script notes what its own trainer tells it.
const LISTENER := """extends Node
var heard := []
var agents := []
func _ready():
	$Trainer.progressed.connect(func(metrics): heard.append(metrics.steps))
	$Trainer.finished.connect(func(): heard.append("finished"))
	$Trainer.episode_finished.connect(func(agent, _return, _length): agents.append(agent))
"""


func test_copies_neither_touch_nor_sense_each_other():
	for d in ["2D", "3D"]:
		var arenas := _add_arenas(_box(d), 3)
		await ticks(4)
		for copy in arenas.get_copies():
			var body: Node = copy.get_node("Body")
			check_eq(copy.get_node("Area").get_overlapping_bodies(), [body], d)
			check(Array(copy.get_node("Rays").observe()).max() > 0, d)
			body.queue_free()
			await ticks(3)
			check_eq(Array(copy.get_node("Rays").observe()).max(), 0, d + " sees another copy")
		arenas.free()


func test_each_copy_has_its_own_shapes_and_navigation():
	for d in ["2D", "3D"]:
		var copies := _add_arenas(_box(d), 3).get_copies()
		var shapes := {}
		var maps := {}
		for copy in copies:
			shapes[copy.outline] = true
			maps[copy.get_node("Region").get_navigation_map()] = true
			check_eq(copy.get_node("Body/Shape").shape, copy.outline, "they were one in the scene")
			check_eq(copy.get_viewport().size, Vector2i(get_viewport().get_visible_rect().size))
		# The Godots that xtask builds lack the module for 3D navigation.
		var has_no_maps: bool = RID() in maps and NavigationServer3D.get_maps().is_empty()
		check_eq([shapes.size(), maps.size()], [3, 1 if has_no_maps else 3], d)


func test_the_copies_trainers_share_one_run_and_only_one_saves():
	var folder := scratch_dir()
	var settings := {total_steps = 96, policy_path = folder + "/a.safetensors", auto_step = true}
	var copies := (
		_add_arenas(_level(settings.merged({log_directory = folder + "/log"})), 4).get_copies()
	)
	var last: PolicyTrainer = copies[-1].get_node("Trainer")
	await last.finished
	await ticks(1)
	for copy in copies:
		var trainer: PolicyTrainer = copy.get_node("Trainer")
		check_eq([trainer.steps, trainer.metrics.steps, trainer.policy], [96, 96, last.policy])
		check_eq(copy.get_node("Agent").actions.size(), 24)
		check(copy.heard.size() > 1 and copy.heard[-1] is String, str(copy.heard))
		check_eq(copy.heard, copies[0].heard)
		check(
			(
				copy.agents.size() > 5
				and copy.agents.count(copy.get_node("Agent")) == copy.agents.size()
			)
		)
	get_child(0).free()
	check_eq(DirAccess.get_directories_at(folder), ["log"], "nothing was put aside")
	check_eq(DirAccess.get_files_at(folder + "/log").size(), 1)
	check_eq(AgentPolicy.from_file(folder + "/a.safetensors").is_valid(), true)


func test_a_scene_packed_in_the_game_keeps_its_trainers_policy_and_notes():
	var first := _add_arenas(_level({total_steps = 16, auto_step = true}), 1)
	var trained: PolicyTrainer = first.get_copies()[0].get_node("Trainer")
	await trained.finished
	await ticks(1)
	var untrained := AgentPolicy.new()
	untrained.user_data = {level = 2}
	for policy in [trained.policy, untrained]:
		var level: Node = _add_arenas(_level({policy = policy}), 1).get_copies()[0]
		var kept: AgentPolicy = level.get_node("Trainer").policy
		check_eq([kept.is_valid(), kept.user_data], [policy.is_valid(), policy.user_data])
	check(trained.policy.is_valid())


func test_each_policy_name_has_its_own_learner():
	var level := _level({policy_name = "cat"})
	add_probe("Mouse", {policy_name = "mouse", observation = [1.0]}, level)
	add_trainer({name = "Other", policy_name = "mouse"}, level)
	level.get_node("Agent").policy_name = "cat"
	for copy in _add_arenas(level, 2).get_copies():
		step(copy.get_node("Trainer"), 1)
		step(copy.get_node("Other"), 3)
	var last: Node = get_child(0).get_copies()[-1]
	check_eq([last.get_node("Trainer").steps, last.get_node("Other").steps], [2, 6])


func test_a_copy_that_calls_step_moves_only_its_own_agents():
	var copies := _add_arenas(_level(), 3).get_copies()
	for index in 3:
		step(copies[index].get_node("Trainer"), index + 1)
	check_eq(copies.map(func(copy): return copy.get_node("Agent").actions.size()), [1, 2, 3])
	check(copies[2].get_node("Trainer").update())
	check_eq([copies[0].get_node("Trainer").steps, copies[0].heard], [6, [6]])


func test_the_count_can_change_during_training():
	var arenas := _add_arenas(_level({auto_step = true}), 2)
	var trainer: PolicyTrainer = arenas.get_copies()[0].get_node("Trainer")
	for count in [5, 1]:
		arenas.count = count
		await ticks(12)
		var playing := arenas.get_copies().filter(func(copy): return copy.get_node("Agent").actions)
		check_eq([playing.size(), playing[-1].get_node("Trainer").steps], [count, trainer.steps])
	arenas.count = 257
	expect_error(["count is 257", "256"])


func test_only_the_visible_copies_are_shown_side_by_side():
	var arenas := _add_arenas(_level(), 5)
	arenas.visible_count = 3
	var frames := arenas.get_copies().map(func(copy): return copy.get_viewport().get_parent())
	check_eq(frames.map(func(frame): return frame.visible), [true, true, true, false, false])
	var half := get_viewport().get_visible_rect().size / 2
	check_eq(frames[2].get_global_rect(), Rect2(Vector2(0, half.y), half))


func test_the_games_own_tasks_still_get_all_threads():
	if OS.get_processor_count() < 2:
		skip("needs two threads")
		return
	_add_arenas(_box("3D"), 2)
	await ticks(5)
	var gate := Semaphore.new()
	var waiting := WorkerThreadPool.add_task(func(): gate.wait(), true)
	# These ticks need a thread too.
	await ticks(5)
	var opening := WorkerThreadPool.add_task(func(): gate.post(), true)
	check_eq([opening, waiting].map(WorkerThreadPool.wait_for_task_completion), [OK, OK])


func test_what_copies_cannot_share_stops_them_with_one_error():
	var deeds := {
		"paused the tree": func(_copy): get_tree().paused = true,
		"was added outside the copies": func(_copy): add_child(StaticBody3D.new()),
		"has removed or renamed it": func(copy): copy.get_node("Trainer").free(),
	}
	for cause in deeds:
		var arenas := _add_arenas(_level({auto_step = true}), 3)
		var reasons := watch(arenas.failed)
		await ticks(3)
		arenas.get_copies()[1].get_parent().add_child(StaticBody2D.new())
		check_eq(reasons, [], "beside its root is inside the copy")
		deeds[cause].call(arenas.get_copies()[0])
		await ticks(3)
		get_tree().paused = false
		expect_error(["TrainingArenas", cause])
		check(reasons.size() == 1 and arenas.get_copies().is_empty(), cause)
		arenas.free()


func test_a_scene_that_cannot_be_copied_gives_one_error():
	var level := Node.new()
	level.set_script(
		_script("extends Node\nfunc _ready(): $Inner.scene = get_meta('own').get_ref()")
	)
	add(TrainingArenas.new(), {name = "Inner"}, level)
	var scene := PackedScene.new()
	level.set_meta("own", weakref(scene))
	level.get_child(0).owner = level
	scene.pack(level)
	level.free()
	add(TrainingArenas.new(), {scene = scene})
	await ticks(2)
	expect_error(["TrainingArenas", "Inner"])
	add(TrainingArenas.new(), {scene = PackedScene.new()})
	expect_error(["its scene is empty"])
	add(TrainingArenas.new())
	await ticks(3)
	expect_error(["nothing to copy"])
	var empty := Node.new()
	add(PolicyTrainer.new(), {}, empty)
	_add_arenas(empty, 4)
	await ticks(3)
	expect_error(["it has no agent"])


func _add_arenas(root: Node, count: int) -> TrainingArenas:
	for node in root.find_children("*", "", true, false):
		node.owner = root
	var scene := PackedScene.new()
	scene.pack(root)
	root.free()
	return add(TrainingArenas.new(), {scene = scene, count = count})


func _level(settings := {}) -> Node:
	var level := Node.new()
	level.set_script(_script(LISTENER))
	add_probe("Agent", {max_steps = 3}, level)
	var algorithm := with(PPO.new(), {n_steps = 8, n_epochs = 1, net_arch = [4]})
	add_trainer(settings.merged({name = "Trainer", algorithm = algorithm}), level)
	return level


## A body inside an area, and rays that look at the body.
func _box(d: String) -> Node:
	var root := Node.new()
	root.set_script(_script(BOX.format({D = d})))
	root.outline = CircleShape2D.new() if d == "2D" else SphereShape3D.new()
	root.outline.radius = 1.0
	for type in ["CharacterBody", "Area"]:
		var object := add(ClassDB.instantiate(type + d), {name = type.right(4)}, root)
		add(
			ClassDB.instantiate("CollisionShape" + d),
			{name = "Shape", shape = root.outline},
			object
		)
	var place: Variant = Vector2(-3, 0) if d == "2D" else Vector3(0, 0, 3)
	add(
		ClassDB.instantiate("RaySensor" + d),
		{name = "Rays", position = place, top_level = true},
		root
	)
	add(ClassDB.instantiate("NavigationRegion" + d), {name = "Region"}, root)
	return root


func _script(source: String) -> GDScript:
	var script := GDScript.new()
	script.source_code = source
	check_eq(script.reload(), OK)
	return script
