extends "res://support/agent_suite.gd"

const WITH_MEMORY := preload("res://fixtures/agents/memory.safetensors")
const SEEN := [0.5, -0.5]


func test_a_space_keeps_its_declared_order():
	var space := ActionSpace.new().add_discrete("zoom", 5).add_continuous("aim", 2)
	check_eq([space.parts.keys(), space.action_size(), space.mask_size()], [["zoom", "aim"], 3, 5])
	var path := scratch_dir().path_join("space.tres")
	ResourceSaver.save(space, path)
	check_eq(load(path).parts.keys(), ["zoom", "aim"])
	expect_invalid(space.add_discrete("aim", 2), ["aim", "already"])
	expect_invalid(ActionSpace.create(1, [0]).add_continuous("more"), ["size 0"])
	expect_invalid(ActionSpace.create(1 << 40), ["at most"])
	check_eq(space.action_size(), 3)


func test_committed_files_decide_as_when_they_were_saved():
	var expected = JSON.parse_string(
		FileAccess.get_file_as_string("res://fixtures/agents/answers.json")
	)
	for name in expected:
		var policy: AgentPolicy = load("res://fixtures/agents/%s.safetensors" % name)
		check_close([policy.act([0.3, 0.9]), policy.value([0.3, 0.9])], expected[name], 1e-4, name)


func test_probabilities_follow_the_mask_and_draws_follow_them():
	var policy := Probe.untrained_policy(self)
	check_close(policy.probabilities(SEEN, [1, 0, 1]), [0.5, 0, 0.5], 0.02)
	check_eq(policy.act(SEEN, true, [false, true, false])[1], 1)
	var counts := [0, 0, 0]
	for _draw in 600:
		counts[int(policy.act(SEEN, false, PackedByteArray([1, 0, 1]))[1])] += 1
	check(counts[1] == 0 and absi(counts[0] - 300) < 50, str(counts))


func test_mistakes_are_named():
	var policy := Probe.untrained_policy(self)
	for case in [
		[[[1, 2, 3]], ["3 values", "2"]],
		[[[1, INF]], ["index 1"]],
		[[SEEN, true, [1, 1]], ["2 entries", "3 options"]],
		[[SEEN, true, null, Tensor.zeros([4])], ["create_memory"]],
	]:
		check(policy.callv("act", case[0]).is_empty())
		expect_error(case[1])
	check(is_nan(AgentPolicy.new().value(SEEN)))
	expect_error(["empty"])
	expect_invalid(AgentPolicy.from_file("res://policy.tres"), ["scripts"])


func test_every_way_of_saving_keeps_the_policy():
	var policy: AgentPolicy = WITH_MEMORY.clone()
	policy.user_data = {boss = "Ада"}
	var folder := scratch_dir()
	var copies := [policy.duplicate(), AgentPolicy.new()]
	copies[1].load_bytes(policy.to_bytes())
	for extension in ["safetensors", "tres", "res"]:
		check_eq(policy.save(folder.path_join("a." + extension)), OK)
		check_eq(ResourceSaver.save(policy, folder.path_join("b." + extension)), OK)
		copies += [
			load(folder.path_join("a." + extension)), load(folder.path_join("b." + extension))
		]
	for copy in copies:
		check(copy.to_bytes() == policy.to_bytes() and copy.user_data == policy.user_data)


func test_a_damaged_file_is_refused_or_harmless():
	var bytes := FileAccess.get_file_as_bytes("res://fixtures/agents/memory.safetensors")
	var refused := 0
	for _trial in 300:
		var damaged := bytes.duplicate()
		damaged[randi() % damaged.size()] = [48, 57, 255, 127].pick_random()
		var policy := AgentPolicy.new()
		if policy.load_bytes(damaged) == OK:
			check(Array(policy.act(SEEN, false)).all(is_finite))
			check(error_log.take().all(func(error): return "[panic" not in error.text))
		else:
			refused += int(expect_error(["load_bytes"]))
	check(refused > 50)


func test_many_threads_decide_at_once():
	var policy := Probe.untrained_policy(self)
	var threads := [Thread.new(), Thread.new(), Thread.new()]
	for thread in threads:
		thread.start(func(): return range(300).map(func(_i): return policy.act(SEEN)))
	for thread in threads:
		check_eq(thread.wait_to_finish().count(policy.act(SEEN)), 300)


func test_each_agents_memory_clears_at_its_own_episodes_end():
	var policy: AgentPolicy = WITH_MEMORY
	var memory := policy.create_memory()
	var series := range(6).map(func(_i): return policy.act(SEEN, true, null, memory))
	check(series[0] != series[1])
	var idle := {policy = policy, learning = false}
	for add_driver in [add_runner.bind({policy = policy}), add_trainer.bind(idle)]:
		var short := add_probe("Short", {max_steps = 2})
		var long := add_probe("Long")
		var driver: Node = add_driver.call()
		step(driver, 6)
		check_close(long.actions, series, 1e-7)
		check_close(
			short.actions, series.slice(0, 2) + series.slice(0, 2) + series.slice(0, 2), 1e-7
		)
		for node in [short, long, driver]:
			node.free()
