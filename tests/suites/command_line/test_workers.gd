extends "res://support/command_suite.gd"
## `train --workers`, with real processes.

const TRAIN := "train game.tscn --out out/p.safetensors --workers 2 --steps "
const CHECKPOINT := "out/p.checkpoint.safetensors"
const ONE_SHOT := AGENT + "func _act(action):\n\tadd_reward(action[0])\n\tend_episode()\n"
## Each process notes its id, and in `place` how many workers have started before it.
const COUNTED := """var place := -1
var decisions := 0
func _init():
	if "--worker-pipes" in str(OS.get_cmdline_user_args()):
		place = 0
		while DirAccess.make_dir_absolute("res://worker_%d" % place) != OK: place += 1
		var note := FileAccess.open("res://worker_%d/id" % place, FileAccess.WRITE)
		note.store_string(str(OS.get_process_id()))
func _act(action):
	add_reward(action[0])
	end_episode()
	decisions += 1
"""


func test_every_algorithm_learns_from_the_workers_alone():
	var script := """extends LearningAgent
func _action_space(): return ActionSpace.create(%s)
func _observe(): return [randf()]
func _act(action):
	add_reward(action[0] if "--worker-pipes" in str(OS.get_cmdline_user_args()) else -action[0])
	end_episode()
"""
	var early := " --set learning_starts=50 --set batch_size=16 --set learning_rate=0.01"
	for case in [
		["0, [2]", "ppo --set n_steps=32 --set learning_rate=0.01"],
		["1", "sac --set net_arch=8" + early],
		["0, [2]", "dqn" + early],
		["0, [2]", "neuroevolution --set population_size=8"],
	]:
		add_scene("game", script % case[0])
		var result := json(TRAIN + "600 --seed 1 --algorithm " + case[1])
		check_eq([result.steps, result.replaced_workers], [600, 0], case[1])
		var policy := AgentPolicy.from_file(game.root.path_join("out/p.safetensors"))
		check(policy.act([0.5])[0] > 0.5, case[1])


func test_a_seed_repeats_the_run_whatever_the_game_prints_and_each_worker_has_its_own():
	var noisy := """	print("\\u0004".repeat(randi() % 300)); printraw("x"); printerr("y")
	if not has_meta("drew"): set_meta("drew", true); print("drew ", randi())
"""
	add_scene("game", ONE_SHOT.replace("[1.0]", "[randf()]") + noisy)
	var hashes := []
	for number in [1, 1, 2]:
		var ran := run(TRAIN + "100 --set n_steps=8 --seed %d" % number)
		var draws := RegEx.create_from_string(r"drew (\d+)").search_all(ran.output)
		var distinct := {}
		for draw in draws:
			distinct[draw.get_string(1)] = true
		check_eq([ran.code, distinct.size()], [0, 3])
		hashes.append(FileAccess.get_md5(game.root.path_join(CHECKPOINT)))
	check(hashes[0] == hashes[1] and hashes[0] != hashes[2], str(hashes))
	check_eq(json(TRAIN + "200 --resume " + CHECKPOINT, false).steps, 200)


func test_workers_write_no_files_and_see_the_runs_progress():
	var script := """func _ready():
	if "--worker-pipes" not in str(OS.get_cmdline_user_args()): return
	$Own.best_policy_path = "res://workers/best.safetensors"
	$Own.log_directory = "res://workers/log"
	$Own.progressed.connect(func(metrics):
		$Own.save_now()
		$Own.save_checkpoint("res://workers/checkpoint.safetensors")
		$Own.policy.save("res://workers/policy.safetensors")
		if $Own.updates == 3: print("at ", metrics.steps > 3 * 32, " ", "entropy" in metrics))
"""
	add_scene("game", ONE_SHOT + script, node("Own", "PolicyTrainer"))
	var before := game.snapshot()
	var result := json(TRAIN + "400 --seed 1 --set n_steps=16")
	check_eq(result.output.count("at true true"), 2)
	var written := game.snapshot().keys().filter(func(path): return path not in before)
	written.sort()
	check_eq(written, [CHECKPOINT, "out/p.safetensors"])
	check(not DirAccess.dir_exists_absolute(game.root.path_join("workers")))


func test_a_worker_that_crashes_quits_or_hangs_is_replaced():
	var script := """	if decisions == 20:
		if place == 0: OS.kill(OS.get_process_id())
		if place == 1: get_tree().quit()
		while place == 2: OS.delay_msec(10)
"""
	add_scene("game", AGENT + COUNTED + script)
	var result := json(TRAIN.replace("workers 2", "workers 1") + "200 --worker-timeout 3")
	check_eq([result.steps, result.replaced_workers], [200, 3])
	check_eq(
		[result.output.count("1 has ended"), result.output.count("1 has hung for 3 s")], [2, 1]
	)
	# One decision of each process never got its reward.
	check_eq(result.episodes, 195)
	await check_workers_end(4)


func test_no_worker_outlives_a_killed_command_even_if_it_hangs():
	var script := """	if place >= 0 and decisions == 5:
		DirAccess.make_dir_absolute("res://hangs_%d" % place)
		while true: OS.delay_msec(10)
"""
	add_scene("game", AGENT + COUNTED + script)
	var arguments = ["--headless", "--path", game.root] + ENGINE + Array((TRAIN + "1e9").split(" "))
	# On Windows, Godot waits until what it has printed to a pipe is read.
	var child := OS.create_process(OS.get_executable_path(), arguments)
	for place in 2:
		while not DirAccess.dir_exists_absolute(game.root.path_join("hangs_%d" % place)):
			await get_tree().create_timer(0.02).timeout
	if OS.get_name() == "Linux":
		var server := TCPServer.new()
		server.listen(0, "127.0.0.1")
		check(is_on_the_network(OS.get_process_id()))
		server.stop()
		check(not ([child] + worker_ids(2)).any(is_on_the_network))
	OS.kill(child)
	await check_workers_end(2)


func test_a_signal_saves_what_the_workers_have_played():
	if OS.get_name() == "Windows":
		skip("there is no kill")
		return
	var script := """func _ready():
	var stop := func(_metrics): OS.execute("kill", [str(OS.get_process_id())], [])
	if place < 0: $Own.progressed.connect(stop, CONNECT_ONE_SHOT)
"""
	add_scene("game", AGENT + COUNTED + script, node("Own", "PolicyTrainer"))
	check_fails(TRAIN + "1e9 --seed 1 --set n_steps=32", 143, "The training so far is in")
	check(resumed(CHECKPOINT).steps > 64)
	await check_workers_end(2)


func test_workers_may_reload_step_by_hand_and_have_several_trainers():
	var own := node("Own", "PolicyTrainer", {auto_step = false})
	var tuned := "300 --seed 1 --set n_steps=16 --set learning_rate=0.01"
	for case in [
		["\tget_tree().reload_current_scene()", ""],
		["func _ready():\n\twhile $Own.steps < 300: $Own.step()", own],
	]:
		add_scene("game", ONE_SHOT + case[0], case[1])
		var result := json(TRAIN + tuned)
		check(
			result.steps == 300 and result.episodes > 290 and result.mean_return > 0.8, str(result)
		)
	game.write("agent.gd", ONE_SHOT)
	var zoo := """extends Node
func _ready():
	["cat", "mouse"].map(add)
func _physics_process(_delta):
	if Engine.get_physics_frames() == 12: add("owl")
func add(policy_name):
	for added in [load("res://agent.gd").new(), PolicyTrainer.new()]:
		added.policy_name = policy_name
		add_child(added)
"""
	add_scene("game", zoo)
	check_eq(json(TRAIN + tuned).others.values(), ["mouse", "owl"])
	check_close(resumed("out/mouse.checkpoint.safetensors").steps, 300, 0.02)
	check(resumed("out/owl.checkpoint.safetensors").steps > 200)


func test_workers_take_copies_follow_the_lesson_and_send_their_stats():
	var script := """	record_stat("level", $Own.lesson + 1)
func _ready():
	$Own.curriculum = TrainingCurriculum.new()
	$Own.curriculum.add_lesson("easy", {level = 1.0}, NAN, 100)
	$Own.curriculum.add_lesson("hard", {level = 2.0})
"""
	add_scene("game", ONE_SHOT + script, node("Own", "PolicyTrainer"))
	var result := json(TRAIN + "600 --copies 3 --seed 1 --set n_steps=16")
	check_eq([result.lesson, result["stats/level"]], [1, 2])
	check_eq(resumed(CHECKPOINT).updates, 6)


func test_mistakes_give_one_error():
	add_scene("game", ONE_SHOT)
	check_fails(TRAIN + "9 --workers 65", 2, "from 0 to 64")
	check_fails(TRAIN + "9 --workers two", 2, "--workers two")
	check_fails(TRAIN + "9 --worker-timeout 0", 2, "from 1 to")
	check_fails(TRAIN + "9 --workers 0 --worker-timeout 5", 2, "needs `--workers`")
	check_fails(TRAIN + "9 --worker-pipes=1,2", 2, "Unknown argument")
	add_scene("game", "extends Node")
	var ran := run(TRAIN + "9")
	check(ran.code == 1 and ran.output.count("needs an active node") == 1, str(ran))
	add_scene(
		"game", AGENT + COUNTED + "func _ready():\n\tif place >= 0: OS.kill(OS.get_process_id())"
	)
	check_fails(TRAIN + "99", 1, "failed 3 times in a row")
	add_scene("game", AGENT.replace("[1.0]", "[1.0] if place < 0 else [1.0, 2.0]") + COUNTED)
	check_fails(TRAIN + "99", 1, "observe 2 values")


func worker_ids(count: int) -> Array:
	return range(count).map(func(place): return int(game.read("worker_%d/id" % place)))


## A worker that stays makes the test time out.
func check_workers_end(count: int) -> void:
	for id in worker_ids(count):
		check(id > 0)
		while is_running(id):
			await get_tree().create_timer(0.02).timeout


static func is_on_the_network(id: int) -> bool:
	var folder := DirAccess.open("/proc/%d/fd" % id)
	var files := Array(folder.get_files()).map(folder.read_link)
	for kind in ["tcp", "tcp6", "udp", "udp6"]:
		var table := FileAccess.open("/proc/%d/net/%s" % [id, kind], FileAccess.READ)
		while table != null and not table.eof_reached():
			var columns := table.get_line().split(" ", false)
			if columns.size() > 9 and "socket:[%s]" % columns[9] in files:
				return true
	return false


## `OS.is_process_running` knows only this process's own children.
static func is_running(id: int) -> bool:
	var output := []
	if OS.get_name() == "Windows":
		OS.execute("tasklist", ["/nh", "/fi", "PID eq %d" % id], output)
		return " %d " % id in output[0]
	if OS.get_name() == "Linux":
		return DirAccess.dir_exists_absolute("/proc/%d/cwd" % id)
	return OS.execute("kill", ["-0", str(id)], output, true) == 0
