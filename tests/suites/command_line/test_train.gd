extends "res://support/command_suite.gd"
## `train` loses nothing, whatever the game or the user does.

const TRAIN := "train game.tscn --out out/p.safetensors --steps "
const CHECKPOINT := "out/p.checkpoint.safetensors"
const ONE_SHOT := AGENT + "func _act(action):\n\tadd_reward(action[0])\n\tend_episode()\n"
const ZOO := """extends Node
func _ready():
	for policy_name in ["cat", "mouse", "../p"]:
		var agent = load("res://agent.gd").new()
		agent.policy_name = policy_name
		add_child(agent)
	var trainer := PolicyTrainer.new()
	trainer.policy_name = "../p"
	add_child(trainer)
"""


func test_a_signal_saves_the_last_step():
	if OS.get_name() == "Windows":
		skip("there is no kill")
		return
	add_scene("game", ONE_SHOT)
	for case in [["INT", 130], ["TERM", 143]]:
		var arguments = ["--headless", "--path", game.root] + ENGINE
		arguments += Array((TRAIN + "1e9 --set n_steps=1").split(" "))
		var child := OS.execute_with_pipe(OS.get_executable_path(), arguments)
		var lines := [child.stderr.get_line(), child.stderr.get_line()]
		OS.execute("kill", ["-s", case[0], str(child.pid)], [])
		while child.stderr.get_error() == OK:
			lines.append(child.stderr.get_line())
		while OS.is_process_running(child.pid):
			await get_tree().process_frame
		check_eq(OS.get_process_exit_code(child.pid), case[1])
		var saved := resumed(CHECKPOINT).steps
		check(saved > 0 and "after %d of" % saved in str(lines), str([saved, lines]))
		check(game.has("out/p.safetensors"))


func test_a_signal_also_stops_a_game_that_steps_in_a_loop():
	if OS.get_name() == "Windows":
		skip("there is no kill")
		return
	var loop := """func _ready():
	for step in 5000:
		$Own.step()
		if step == 99: OS.execute("kill", [str(OS.get_process_id())], [])
"""
	add_scene("game", ONE_SHOT + loop, node("Own", "PolicyTrainer", {auto_step = false}))
	check_fails(TRAIN + "5000", 143, "after 100 of")
	check_eq(resumed(CHECKPOINT).steps, 100)


func test_a_game_that_quits_early_fails_and_is_saved():
	add_scene(
		"game",
		ONE_SHOT + "\tif get_child(0).steps == 300: get_tree().quit()",
		node("Own", "PolicyTrainer")
	)
	check_fails(TRAIN + "1000 --set n_steps=64", 1, "quit after 300 of 1000 steps")
	check_eq(resumed(CHECKPOINT).steps, 300)
	check(game.has("out/p.safetensors"))
	check_eq(json(TRAIN + "300").steps, 300)


func test_reloads_and_changes_of_scene_train_on():
	var own := node("Own", "PolicyTrainer")
	add_scene("other", ONE_SHOT + '\tget_tree().change_scene_to_file("res://game.tscn")')
	for case in [
		["reload_current_scene()", ""],
		["reload_current_scene.call_deferred()", own],
		['change_scene_to_file("res://other.tscn")', own],
	]:
		add_scene("game", ONE_SHOT + "\tget_tree()." + case[0], case[1])
		var result := json(TRAIN + "400 --seed 1 --set n_steps=32 --set learning_rate=0.01")
		check(
			result.steps == 400 and result.episodes >= 399 and result.mean_return > 0.9, str(result)
		)
		check_eq(resumed(CHECKPOINT).steps, 400)
	check_eq(DirAccess.get_directories_at(game.root.path_join("out/earlier_runs")).size(), 2)


func test_a_game_may_swap_its_levels_by_hand_in_either_order():
	var swap := """	if Engine.get_physics_frames() %% 7 != 0 or has_meta("old"): return
	set_meta("old", true)
	get_parent().add_child.call_deferred(load("res://level.tscn").instantiate())
	%s
"""
	add_scene(
		"menu", 'extends Node\nfunc _ready(): add_child(load("res://level.tscn").instantiate())'
	)
	var own := node("Own", "PolicyTrainer", {checkpoint_path = "res://own.safetensors"})
	for case in [
		["level", "queue_free()", ""],
		["level", "queue_free()", own],
		["menu", "queue_free()", own],
		["menu", "active = false; create_tween().tween_callback(queue_free).set_delay(0.02)", own],
	]:
		add_scene("level", ONE_SHOT + swap % case[1], case[2])
		check_eq(json(TRAIN.replace("game", case[0]) + "100").steps, 100, str(case))
		check_eq(resumed(CHECKPOINT).steps, 100)
		check(case[2].is_empty() or resumed("own.safetensors").steps == 100, str(case))
		check_eq(json("evaluate %s.tscn --policy random --steps 50" % case[0]).episodes, 50)


func test_the_episode_under_way_at_the_end_is_not_in_the_result():
	var script := AGENT + "func _init(): max_steps = 40\nfunc _act(_action): add_reward(1.0)\n"
	for ending in ["", "func _ready(): $Own.finished.connect(get_tree().quit)"]:
		add_scene("game", script + ending, node("Own", "PolicyTrainer"))
		var result := json(TRAIN + "90")
		check_eq([result.episodes, result.mean_return], [2, 40], ending)


func test_a_menu_may_come_first():
	add_scene(
		"game",
		'extends Node\nfunc _process(_d): get_tree().change_scene_to_file("res://level.tscn")'
	)
	add_scene("level", ONE_SHOT)
	check_eq(json(TRAIN + "100").steps, 100)


func test_a_trainer_that_a_script_makes_is_the_one_that_trains():
	var script := """func _ready():
	var trainer := PolicyTrainer.new()
	trainer.algorithm = DQN.new()
	trainer.algorithm.learning_starts = 10
	trainer.checkpoint_path = "res://own.safetensors"
	%s
"""
	for way in [
		"add_child(trainer)",
		"add_child.call_deferred(trainer)",
		"await get_tree().create_timer(0.2).timeout; add_child(trainer)",
		"trainer.auto_step = false; add_child(trainer); for step in 500: trainer.step()",
	]:
		add_scene("game", ONE_SHOT + script % way)
		check_eq(json(TRAIN + "200").steps, 200, way)
		for path in [CHECKPOINT, "own.safetensors"]:
			var saved := resumed(path)
			check(saved.algorithm is DQN and saved.steps == 200, way + path)
			DirAccess.remove_absolute(game.root.path_join(path))


func test_every_trainer_is_saved_and_resumed():
	game.write("agent.gd", ONE_SHOT)
	var trainers := ["cat", "mouse"].map(
		func(name): return node(name, "PolicyTrainer", {policy_name = name})
	)
	add_scene("game", ZOO, "".join(trainers))
	var result := json(TRAIN + "250 --policy-name mouse")
	check_eq(result.others, {"out/cat.safetensors": "cat", "out/___p.safetensors": "../p"})
	check(AgentPolicy.from_file(game.root.path_join("out/cat.safetensors")).is_valid())
	json(TRAIN + "300 --policy-name mouse --resume out/p.safetensors")
	check_close(resumed("out/cat.checkpoint.safetensors").steps, 300, 0.01)
	check_eq(DirAccess.get_directories_at(game.root.path_join("out")), [])


func test_a_second_run_keeps_the_first():
	add_scene("game", ONE_SHOT)
	json(TRAIN + "300")
	check("earlier_runs" in json(TRAIN + "100").output)
	check_eq(resumed("out/earlier_runs/1/p.checkpoint.safetensors").steps, 300)


func test_set_wins_over_a_checkpoint_or_is_refused_by_name():
	add_scene("game", ONE_SHOT)
	json(TRAIN + "100 --set gamma=0.5 --set ent_coef=0.25 --set net_arch=8,8")
	var resume := " --resume out/p.safetensors"
	json(TRAIN + "200 --algorithm ppo --set gamma=0.75 --set net_arch=8,8" + resume)
	var ppo := resumed(CHECKPOINT).algorithm
	check_eq([ppo.gamma, ppo.ent_coef, ppo.net_arch], [0.75, 0.25, [8, 8]])
	check_fails(TRAIN + "300 --set net_arch=64,64" + resume, 2, "net_arch")
	check_fails(TRAIN + "300 --set activation_fn=relu" + resume, 2, "activation_fn")
	check_fails(TRAIN + "300 --algorithm dqn" + resume, 2, "PPO")
	check_fails(TRAIN + "200" + resume, 2, "200 steps already")
	check_eq(resumed(CHECKPOINT).steps, 200)


func test_set_wins_over_the_scenes_settings_which_win_over_a_checkpoints():
	add_scene("game", ONE_SHOT)
	json(TRAIN + "100 --set gamma=0.5 --set ent_coef=0.25 --set net_arch=8,8")
	var script := """func _ready():
	$Own.algorithm = PPO.new()
	$Own.algorithm.gamma = 0.125
	$Own.algorithm.ent_coef = 0.125
"""
	add_scene("game", ONE_SHOT + script, node("Own", "PolicyTrainer"))
	check_fails(TRAIN + "200 --set net_arch=64,64 --resume " + CHECKPOINT, 2, "net_arch")
	json(TRAIN + "200 --set gamma=0.75 --resume " + CHECKPOINT)
	var ppo := resumed(CHECKPOINT).algorithm
	check_eq([ppo.gamma, ppo.ent_coef], [0.75, 0.125])


func test_failures_come_before_the_training():
	add_scene("game", ONE_SHOT)
	game.write("file", "")
	check_fails(TRAIN + "2.000", 2, "ambiguous")
	check_fails(TRAIN + "9 --set net_arch=1,024", 2, "ambiguous")
	check_fails("train game.tscn --steps 1e9 --out file/p.safetensors", 1, "file/p.")
	add_scene("game", ONE_SHOT, node("Own", "PolicyRunner", {plays_randomly = true}))
	check_fails(TRAIN + "9", 1, "has a PolicyRunner but no PolicyTrainer")


func test_without_a_driver_a_policy_keeps_its_action_repeat():
	var script := AGENT + "func _act(_action): pass\nfunc _physics_process(_d): add_reward(1.0)"
	add_scene("game", script, node("Own", "PolicyTrainer", {action_repeat = 3}))
	json(TRAIN + "100")
	add_scene("game", script)
	json(TRAIN + "200 --resume out/p.safetensors")
	check_eq(json("inspect out/p.safetensors").action_repeat, 3)
	check_eq(json("evaluate game.tscn --policy out/p.safetensors --steps 9").mean_reward, 3)


func test_updates_run_on_the_device_that_is_named():
	var counting := 'func _exit_tree(): print("GPU ", Noggin.device_info("gpu").dispatches > 0)\n'
	var has_gpu := Noggin.devices().size() > 1
	add_scene("game", ONE_SHOT + (counting if has_gpu else ""))
	check_fails(TRAIN + "64 --device gpu:99", 2, "no device")
	if has_gpu:
		check("GPU true" in json(TRAIN + "64 --set n_steps=16 --device GPU").output)
		check_eq(resumed(CHECKPOINT).steps, 64)
