extends SceneTree
## Keeps one job running, and replies with the megabytes in use after each twentieth of it.

const Memory := preload("memory.gd")
const Tasks := preload("../tasks.gd")
const SAMPLES := 20
const FORWARD_CALLS := 1_000_000
const TRAINING_SECONDS := 600
## Small enough to be full early on.
const REPLAY := {"buffer_size": 5000, "train_freq": 16, "gradient_steps": 1}

var _samples: Array[float] = []


func _initialize() -> void:
	var options: Dictionary = JSON.parse_string(OS.get_cmdline_user_args()[0])
	await process_frame
	await call("_" + options.job)
	print("reply ", JSON.stringify(_samples))
	quit()


## Each call records a graph that nobody uses, in Noggin's way and in G-Mind's.
func _forward() -> void:
	var model := Sequential.mlp([8, 64, 64, 4])
	var layer := Dense.create(8, 4)
	var criterion := MSELoss.new()
	var x := Tensor.randn([8])
	var y := Tensor.randn([4])
	for count: int in range(1, FORWARD_CALLS + 1):
		criterion.forward(model.forward(x), y)
		layer.forward(x.values)
		if count * SAMPLES % FORWARD_CALLS == 0:
			_samples.append(Memory.megabytes())


## Every algorithm trains, while agents are freed in mid-episode and others join.
func _training() -> void:
	var trainers: Array[PolicyTrainer] = [
		_trainer("cart_pole", PPO.new(), {"n_epochs": 2}),
		_trainer("recall", PPO.new(), {"n_epochs": 1, "memory_size": 8}),
		_trainer("tic_tac_toe", PPO.new(), {"n_epochs": 2, "self_play": true, "pool_size": 4}),
		_trainer("cart_pole", DQN.new(), REPLAY),
		_trainer("pendulum", SAC.new(), REPLAY),
		_trainer("cart_pole", Neuroevolution.new(), {}),
	]
	trainers[0].background = true
	var start := Time.get_ticks_msec()
	while _samples.size() < SAMPLES:
		for trainer: PolicyTrainer in trainers:
			for _step: int in 10:
				trainer.step()
			_replace_some(trainer)
		await process_frame
		if (
			(Time.get_ticks_msec() - start) * SAMPLES
			> (_samples.size() + 1) * TRAINING_SECONDS * 1e3
		):
			_samples.append(Memory.megabytes())
	for trainer: PolicyTrainer in trainers:
		assert(trainer.metrics.episodes > 1000, "a trainer stood still")


func _replace_some(trainer: PolicyTrainer) -> void:
	var arena := trainer.get_parent()
	var leaving: Node = arena.get_children().pick_random()
	if leaving != trainer and arena.get_child_count() > 8:
		leaving.queue_free()
	for _joining: int in randi_range(0, 2) if arena.get_child_count() < 32 else 0:
		arena.add_child(arena.task.new())


func _trainer(task: String, algorithm: Resource, settings: Dictionary) -> PolicyTrainer:
	var arena: Node = Tasks.named("arena").new(Tasks.named(task), 16)
	root.add_child(arena)
	return arena.add_trainer(algorithm, settings)
