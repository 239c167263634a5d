extends "res://support/suite.gd"

const ChildGodot := preload("res://support/child_godot.gd")
const Probe := preload("res://support/probe_agent.gd")

const ALSO_IN_EXPORT := true

const READERS := 8
const ROUNDS := 60
const WIDTH := 48

var _is_over := false


## Every weight of a tensor stays equal to the others, so equal outputs show that it was whole.
func test_eight_threads_predict_while_others_train_save_and_edit():
	var model := Sequential.create([_uniform(), Tanh.new(), _uniform()])
	var path := scratch_dir().path_join("model.safetensors")
	var input: PackedFloat32Array = Tensor.ones([WIDTH]).values
	var ones := Tensor.ones([4, WIDTH])
	var trainer := ModelTrainer.create(model, MSELoss.new(), SGD.create(model.parameters(), 0.01))
	trainer.epochs = 1 << 40
	trainer.start(ones, ones)
	var predict := func(): return _is_uniform(model.predict(input), WIDTH)
	var predict_batch := func(): return _is_uniform(model.predict_batch(ones.values, 4), 4 * WIDTH)
	var save := func():
		return (
			model.save_model(path) == OK
			and _is_uniform(Sequential.from_file(path).predict(input), WIDTH)
		)
	var read := func(): return model.summary() and _is_uniform(model.clone().predict(input), WIDTH)
	var jobs := [save, read]
	for reader in READERS:
		jobs.append(predict if reader % 2 else predict_batch)
	var threads := _repeat_on_threads(jobs)
	var first: Dense = model.layers[0]
	var before := first.biases
	for _round in ROUNDS:
		model.forward(ones).mean().backward()
		model.step(0.01, true)
		model.add_layer(_uniform())
		model.insert_layer(1, Sequential.create([Relu.new()]))
		model.set_layer(-1, _uniform())
		model.load_state_dict(model.state_dict())
		model.remove_layer(1)
		model.layers = model.layers.slice(0, 3)
		model.user_data = {round = _round}
		OS.delay_usec(200)
	check_eq(_failures_of(threads), 0)
	check(trainer.is_running() and first.biases != before)
	trainer.stop()


func test_threads_decide_while_the_policy_trains_and_is_replaced():
	var trainer := PolicyTrainer.new()
	trainer.auto_step = false
	trainer.background = true
	trainer.algorithm = PPO.new()
	trainer.algorithm.n_steps = 4
	add_child(Probe.new())
	add_child(trainer)
	trainer.step()
	var policy := trainer.policy
	var act := func():
		return policy.act([1, 2], false).size() == 2 and is_finite(policy.value([1, 2]))
	var save := func(): return AgentPolicy.new().load_bytes(policy.to_bytes()) == OK
	var threads := _repeat_on_threads([act, act, act, save])
	for round in ROUNDS:
		trainer.step()
		if round % 20 == 10:
			trainer.load_bytes(trainer.to_bytes())
	check_eq(_failures_of(threads), 0)


func test_threads_share_tensors_and_an_optimizer():
	var weights := Tensor.ones([WIDTH]).with_grad()
	var other := Tensor.ones([WIDTH])
	var optimizer := Adam.create([weights])
	var learn := func():
		weights.mul(other).square().sum().backward()
		optimizer.step()
		optimizer.zero_grad()
		return _is_uniform(weights.values, WIDTH)
	var swap := func():
		other.assign(weights)
		weights.assign(other)
		return optimizer.load_state_dict(optimizer.state_dict()) == OK
	var threads := _repeat_on_threads([learn, learn, swap, swap])
	for _round in ROUNDS:
		learn.call()
		OS.delay_usec(200)
	check_eq(_failures_of(threads), 0)


func test_changing_scene_or_quitting_in_mid_training_is_clean():
	for test in ["in_place", "changing_scene", "outlives"]:
		var child = ChildGodot.run_tests("test_quitting::" + test)
		check(child.is_clean, child.summary)


func _uniform() -> Dense:
	return Dense.from_tensors(Tensor.full([WIDTH, WIDTH], randf() / WIDTH), Tensor.zeros([WIDTH]))


func _is_uniform(values: PackedFloat32Array, size: int) -> bool:
	var sorted := values.duplicate()
	sorted.sort()
	return sorted.size() == size and sorted[-1] - sorted[0] < 1e-5


func _repeat_on_threads(jobs: Array) -> Array:
	var threads := []
	for job in jobs:
		threads.append(Thread.new())
		threads[-1].start(_repeat.bind(job))
	return threads


func _repeat(job: Callable) -> int:
	var failures := 0
	var calls := 0
	while not _is_over or calls < 10:
		failures += int(not job.call())
		calls += 1
	return failures


func _failures_of(threads: Array) -> int:
	_is_over = true
	return threads.reduce(func(sum, thread): return sum + thread.wait_to_finish(), 0)
