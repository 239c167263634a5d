extends SceneTree
## One learning experiment for each seed, with default settings, on the tests' CartPole.

const Tasks := preload("../tasks.gd")
const MOST_GENERATIONS := 100
const PPO_STEPS := 100_000

var _arena_script: GDScript = Tasks.named("arena")
var _cart_pole: GDScript = Tasks.named("shown_cart_pole")
var _method: int


func _initialize() -> void:
	var options: Dictionary = JSON.parse_string(OS.get_cmdline_user_args()[0])
	_method = options.method
	await process_frame
	var scores: Array[float] = []
	for number: int in options.seeds:
		_arena_script.seed_all(number)
		var arena: Node = _arena_script.new(_cart_pole, 64 if options.experiment == "evolve" else 4)
		root.add_child(arena)
		scores.append(call("_" + options.experiment, arena))
		arena.free()
	print("reply ", JSON.stringify(scores))
	quit()


func _cloned(arena: Node) -> AgentPolicy:
	var recorder: DemonstrationRecorder = arena.add_driver(DemonstrationRecorder.new())
	while recorder.episodes < 20:
		recorder.step()
	var folder := DirAccess.create_temp("noggin")
	var path := folder.get_current_dir().path_join("shown.json")
	recorder.save(path)
	recorder.free()
	return BehaviorCloning.create(ActionSpace.create(0, [2])).fit(path)


func _clone(arena: Node) -> float:
	return arena.evaluate(_cloned(arena))


## The least of the training episodes' mean and of 10 episodes' mean in play, after any update.
func _clone_then_ppo(arena: Node) -> float:
	var policy := _cloned(arena)
	var trainer: PolicyTrainer = arena.add_trainer(PPO.new())
	trainer.policy = policy
	var returns: Array[float] = []
	trainer.progressed.connect(
		func(metrics: Dictionary) -> void:
			returns.append(arena.evaluate(trainer.policy, 10))
			if not is_nan(metrics.mean_return):
				returns.append(metrics.mean_return)
	)
	arena.train(trainer, PPO_STEPS)
	return returns.min()


## The first generation whose policy has a mean of 475 over 100 new episodes.
func _evolve(arena: Node) -> float:
	var trainer: PolicyTrainer = arena.add_trainer(Neuroevolution.new(), {"method": _method})
	var reports: Array[Dictionary] = []
	trainer.progressed.connect(reports.append)
	for generation: int in range(1, MOST_GENERATIONS + 1):
		while reports.size() < generation:
			trainer.step()
		if arena.evaluate(trainer.policy) >= 475.0:
			return generation
	return MOST_GENERATIONS + 1


## The first generation whose best is within 0.1 of all four answers.
func _xor(_arena: Node) -> float:
	var inputs := PackedFloat32Array([0, 0, 0, 1, 1, 0, 1, 1])
	var answers := Tensor.create([0, 1, 1, 0])
	var population := ModelPopulation.create(Sequential.mlp([2, 8, 1], "tanh"), 64)
	population.method = _method
	while population.generation < MOST_GENERATIONS:
		var fitness := PackedFloat32Array()
		for model: Sequential in population.ask():
			fitness.append(-answers.sub(model.predict_batch(inputs, 4)).square().sum().item())
		population.tell(fitness)
		if answers.all_close(population.best.predict_batch(inputs, 4), 0.0, 0.1):
			return population.generation
	return MOST_GENERATIONS + 1
