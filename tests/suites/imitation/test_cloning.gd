extends "res://support/suite.gd"

const Arena := preload("res://support/tasks/arena.gd")
const ShownCartPole := preload("res://support/tasks/shown_cart_pole.gd")


func file_of(text: String) -> String:
	var path := scratch_dir().path_join("shown.json")
	FileAccess.open(path, FileAccess.WRITE).store_string(text)
	return path


func test_a_clone_balances_and_ppo_keeps_it_up():
	Arena.seed_all(1)
	var arena := Arena.new(ShownCartPole, 4)
	add_child(arena)
	var recorder: DemonstrationRecorder = arena.add_driver(DemonstrationRecorder.new())
	while recorder.episodes < 20:
		recorder.step()
	var path := scratch_dir().path_join("balanced.json")
	recorder.save(path)
	recorder.free()
	var cloning := BehaviorCloning.create(ActionSpace.create(0, [2]))
	var policy := cloning.fit(path)
	var returns := [arena.evaluate(policy, 10)]
	check(returns[0] >= 450 and cloning.history.accuracy[-1] > 0.9, str(returns))

	var trainer := arena.add_trainer(PPO.new())
	trainer.policy = policy
	trainer.progressed.connect(func(_metrics): returns.append(arena.evaluate(trainer.policy, 10)))
	Arena.train(trainer, 16000)
	check(returns.size() > 5 and returns.min() >= 400, str(returns))
	check(trainer.policy.probabilities([0, 0, 0, 0]) != policy.probabilities([0, 0, 0, 0]))


func test_every_kind_of_action_is_cloned_from_unscaled_observations():
	Arena.seed_all(2)
	var expert := func(seen):
		var x: float = (seen[0] - 5000) / 1000.0
		var y: float = seen[1] * 1000
		return [floori((x + 1) * 2.5), x * y, -y, int(y > 0)]
	var seen := range(600).map(
		func(_row): return [randf_range(4000, 6000), randf_range(-0.001, 0.001), true]
	)
	var paths := [seen.slice(0, 300), seen.slice(300)].map(
		func(rows): return file_of(JSON.stringify([[rows + [rows[0]], rows.map(expert)]]))
	)
	var space := ActionSpace.new().add_discrete("a", 5).add_continuous("b", 2).add_discrete("c", 2)
	var cloning := BehaviorCloning.create(space)
	cloning.validation_fraction = 0.1
	cloning.learning_rate = 0.003
	var policy := cloning.fit(paths)
	for x in [4200, 4600, 5000, 5400, 5800]:
		for y in [-0.0006, 0.0005]:
			var action := Tensor.create(policy.act([x, y, 1]))
			check(action.all_close(expert.call([x, y]), 0.0, 0.15), "%s at %s" % [action, [x, y]])
	check_eq(cloning.history.keys(), ["loss", "validation_loss", "accuracy"])
	var copy := AgentPolicy.new()
	copy.load_bytes(policy.to_bytes())
	check_eq(copy.act(seen[0].slice(0, 2) + [1]), policy.act(seen[0].slice(0, 2) + [1]))


func test_a_file_from_a_windows_editor_reads_the_same():
	var sample := "res://fixtures/demonstrations/counting.json"
	var edited := char(0xFEFF) + FileAccess.get_file_as_string(sample).replace("],", "],\r\n")
	var fitted := [sample, PackedStringArray([file_of(edited)])].map(
		func(paths):
			Noggin.seed(1)
			var space := ActionSpace.new().add_discrete("jump", 3).add_continuous("move", 1)
			return BehaviorCloning.create(space).fit(paths)
	)
	check_eq(fitted[0].to_bytes(), fitted[1].to_bytes())
	check_close(fitted[0].act([0, 1]), [1, 0.5], 0.1)


func test_mistakes_name_the_file_and_the_place():
	var cloning := BehaviorCloning.create(ActionSpace.create(0, [2]))
	var cases := {
		"": ["not a list of episodes"],
		"[[[[1],[2]],[[0]]]": ["not a list of episodes", "line 1"],
		"[[[[1]],[[0]]]]": ["episode 0", "1 observations for 1 actions"],
		"[[[[1],[null]],[[0]]]]": ["observation 1", "not finite"],
		"[[[[1],[2]],[[0,1]]]]": ["step 0", "2 values"],
		"[[[[1],[2]],[[0.5]]]]": ["0.5", "from 0 to 1"],
		"[[[[1],[2]],[[0]]],[[[1,1],[2,2]],[[0]]]]": ["episode 1", "earlier ones have 1"],
	}
	for text in cases:
		expect_invalid(cloning.fit(file_of(text)), ["fit", "shown.json"] + cases[text])
	expect_invalid(cloning.fit(file_of("[]")), ["no decision"])
	expect_invalid(cloning.fit([]), ["no path"])
	expect_invalid(cloning.fit([7]), ["the int 7"])
	expect_invalid(cloning.fit("user://absent.json"), ["no such file"])
	expect_invalid(BehaviorCloning.create(null), ["ActionSpace"])
	expect_invalid(BehaviorCloning.new().fit("a.json"), ["BehaviorCloning.create"])
	cloning.epochs = 0
	expect_error(["epochs is 0"])
	check_eq(cloning.epochs, 100)
