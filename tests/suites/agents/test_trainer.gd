extends "res://support/agent_suite.gd"


func test_progress_and_the_end_are_signalled():
	for title in ["A", "B"]:
		add_probe(title, {max_steps = 10})
	var trainer := add_trainer({algorithm = with(PPO.new(), {n_steps = 32}), total_steps = 192})
	var policy := trainer.policy
	check(not policy.is_valid() and is_nan(trainer.metrics.mean_return))
	var updates := watch(trainer.progressed)
	var ends := watch(trainer.finished)
	step(trainer, 120)
	check_eq([updates.map(func(update): return update[0].steps), ends.size()], [[64, 128, 192], 1])
	var metrics: Dictionary = updates[-1][0]
	check_eq([metrics.episodes, metrics.mean_return, metrics.mean_length], [18, 10, 10])
	for key in ["steps_per_second", "policy_loss", "value_loss", "entropy", "explained_variance"]:
		check(is_finite(metrics[key]), key)
	check(policy == trainer.policy and policy.is_valid())
	trainer.total_steps = 200
	step(trainer, 9)
	check_eq([trainer.steps, ends.size()], [200, 2])


func test_paused_stops_and_not_learning_only_plays():
	var agent := add_probe()
	var trainer := add_trainer({algorithm = with(PPO.new(), {n_steps = 8})})
	step(trainer, 4)
	var bytes := trainer.policy.to_bytes()
	trainer.paused = true
	step(trainer, 4)
	with(trainer, {paused = false, learning = false})
	step(trainer, 20)
	check_eq([agent.actions.size(), trainer.steps, trainer.policy.to_bytes()], [24, 4, bytes])


func test_edits_apply_at_the_next_update_and_bad_ones_change_nothing():
	add_probe()
	var trainer := add_trainer()
	var updates := watch(trainer.progressed)
	step(trainer, 4)
	with(trainer.algorithm, {n_steps = 16, learning_rate = 0.0})
	var path := scratch_dir().path_join("policy.safetensors")
	trainer.policy.save(path)
	var weights: Tensor = Noggin.load_tensors(path)["actor.0.weight"]
	step(trainer, 28)
	trainer.policy.save(path)
	check_eq([updates.size(), Noggin.load_tensors(path)["actor.0.weight"]], [2, weights])
	trainer.algorithm.gamma = 1.5
	expect_error(["PPO", "gamma is 1.5", "0 to 1"])
	check_eq(trainer.algorithm.gamma, 0.995)
	trainer.algorithm = Resource.new()
	expect_error(["Resource", "PPO"])
	trainer.algorithm = PPO.new()
	check_eq(trainer.steps, 32)


func test_spaces_and_policies_that_an_algorithm_cannot_take_name_one_that_can():
	for case in [
		[{algorithm = SAC.new()}, ActionSpace.create(0, [3]), ["SAC", "PPO or DQN"]],
		[{algorithm = DQN.new()}, ActionSpace.create(1), ["DQN", "PPO or SAC"]],
		[{algorithm = DQN.new()}, ActionSpace.create(0, [2, 2]), ["DQN", "use PPO"]],
		[{algorithm = PPO.new(), policy = _sample("sac")}, ActionSpace.create(2), ["use SAC"]],
	]:
		var room := add(Node.new())
		var agent := add_probe("A", {space = case[1]}, room)
		step(add_trainer(case[0], room), 3)
		expect_error(case[2])
		check(agent.actions.is_empty())


func test_updates_in_the_background_learn_and_report_on_the_main_thread():
	var arena := add(Arena.new(CartPole, 8))
	var trainer := add_trainer({background = true, total_steps = 16_384}, arena)
	var threads := []
	trainer.progressed.connect(func(_metrics): threads.append(OS.get_thread_caller_id()))
	var ends := watch(trainer.finished)
	var overlapped := false
	while ends.is_empty():
		trainer.step()
		overlapped = overlapped or trainer.is_updating()
		if trainer.is_updating():
			await get_tree().process_frame
	check(overlapped and threads.size() >= 4)
	check(threads.all(func(id): return id == OS.get_main_thread_id()))
	check(arena.evaluate(trainer.policy, 10) > 100)
	with(trainer, {total_steps = 0, auto_update = false})
	step(trainer, 256)
	check(trainer.update() and trainer.is_updating())
	trainer.free()


func test_a_checkpoint_restores_everything_that_it_holds():
	for name in ["ppo", "sac", "dqn"]:
		var bytes := FileAccess.get_file_as_bytes(_path(name + ".checkpoint"))
		var trainer := add_trainer()
		check_eq(trainer.load_bytes(bytes), OK)
		check_eq([trainer.steps, trainer.user_data], [64, {level = 3}])
		check_eq(trainer.algorithm.get_class(), name.to_upper())
		var path := scratch_dir().path_join("again.safetensors")
		check_eq(trainer.save_checkpoint(path), OK)
		var again := Noggin.load_tensors(path)
		var released := Noggin.load_tensors(_path(name + ".checkpoint"))
		for key in released:
			check_eq(again.get(key), released[key], key)
		check_eq(trainer.policy.stored_bytes, _sample(name).stored_bytes)


func test_counters_have_64_bits():
	var bytes := FileAccess.get_file_as_bytes(_path("ppo.checkpoint"))
	var length := bytes.decode_u64(0)
	var header := bytes.slice(8, 8 + length).get_string_from_utf8()
	var edited := header.replace('\\"steps\\":64', '\\"steps\\":9007199254740993').to_utf8_buffer()
	add_probe()
	var trainer := add_trainer()
	trainer.load_bytes(
		PackedInt64Array([edited.size()]).to_byte_array() + edited + bytes.slice(8 + length)
	)
	step(trainer, 2)
	check_eq(trainer.load_bytes(trainer.to_bytes()), OK)
	check(trainer.steps == 9007199254740995, str(trainer.steps))


func test_a_failed_load_changes_nothing():
	add_probe()
	var trainer := add_trainer()
	step(trainer, 5)
	check(trainer.load_checkpoint(_path("sac.checkpoint")) != OK)
	expect_error(["checkpoint of SAC", "PPO"])
	check_eq(trainer.load_checkpoint(_path("ppo")), ERR_FILE_UNRECOGNIZED)
	expect_error(["AgentPolicy"])
	check_eq(trainer.load_bytes(trainer.to_bytes().slice(0, -9)), ERR_FILE_CORRUPT)
	expect_error(["load_bytes"])
	check_eq(trainer.steps, 5)


func test_files_are_saved_unasked():
	var folder := scratch_dir()
	add_probe("A", {max_steps = 4})
	var trainer := add_trainer(
		{algorithm = with(PPO.new(), {n_steps = 32}), checkpoint_interval = 64}
	)
	trainer.checkpoint_path = folder.path_join("latest.safetensors")
	trainer.best_policy_path = folder.path_join("best.safetensors")
	trainer.log_directory = folder.path_join("log")
	step(trainer, 100)
	var resumed := add_trainer({}, add(Node.new()))
	resumed.load_checkpoint(trainer.checkpoint_path)
	check_eq(resumed.steps, 64)
	check(AgentPolicy.from_file(trainer.best_policy_path).is_valid())
	var file := DirAccess.get_files_at(trainer.log_directory)[0]
	var events := FileAccess.get_file_as_bytes(trainer.log_directory.path_join(file))
	check(file.begins_with("events.out.tfevents."))
	var scalar := "mean_return".to_ascii_buffer() + PackedByteArray([0x15])
	scalar += PackedFloat32Array([4]).to_byte_array()
	check_eq(events.hex_encode().count(scalar.hex_encode()), 3)


func _path(name: String) -> String:
	return "res://fixtures/agents/%s.safetensors" % name


func _sample(name: String) -> AgentPolicy:
	return load(_path(name))
