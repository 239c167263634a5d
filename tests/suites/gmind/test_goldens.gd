extends "res://support/suite.gd"
## G-Mind's recorded numbers, and the right ones where a bug of G-Mind's shaped the record.

const Goldens := preload("res://support/gmind/goldens.gd")

const PARAMETERS := ["weights", "biases"]
const GRADIENTS := ["gradients_w", "gradients_b"]
const TAGS_WITH_TESTS := {
	"mse": ["mse_no_1_over_n"],
	"gradients": ["mse_no_1_over_n"],
	"training": ["mse_no_1_over_n", "clip_squared_norm"],
	"clip": ["clip_squared_norm"],
	"scheduler": ["scheduler_subtracts", "scheduler_subtracts, scheduler_starts_in_cooldown"],
}


func test_every_tagged_case_has_a_test_below() -> void:
	for file in DirAccess.get_files_at(Goldens.FOLDER):
		var name := file.get_basename()
		for case in Goldens.cases(name):
			check(case.bug == null or case.bug in TAGS_WITH_TESTS.get(name, []), file)


func test_starting_weights_are_exact() -> void:
	for case in Goldens.untagged("dense_init"):
		var layer := Dense.create_gmind(int(case["in"]), int(case.out), int(case.seed))
		# As 32-bit floats, because Godot's JSON parser may be off in the last of 64 bits.
		check_eq(layer.weights, case.weights.map(func(row): return PackedFloat32Array(row)))
		check_eq(layer.biases, PackedFloat32Array(case.biases))


func test_single_layers() -> void:
	for case in Goldens.untagged("layer_forward"):
		var layer = Goldens.layer(case.layer)
		check_close(layer.forward(PackedFloat32Array(case.x)), case.output)
		if "derivative" in case:
			check_close(layer.calculate_derivative(), case.derivative)


func test_whole_networks() -> void:
	for case in Goldens.untagged("sequential_forward"):
		var net := Goldens.network(case)
		check_close(Goldens.of_dense_layers(net, PARAMETERS), case.params)
		check_close(Goldens.runs(net, case.runs), case.runs)


func test_mse_with_the_derivative_of_the_mean() -> void:
	for case in Goldens.cases("mse"):
		var criterion := MSELoss.new()
		check_close(
			criterion.forward(Tensor.create(case.y_hat), Tensor.create(case.y)).values, [case.loss]
		)
		check_close(
			criterion.calculate_derivative(), Goldens.scaled(case.derivative, 1.0 / case.y.size())
		)


func test_gradients_with_the_derivative_of_the_mean() -> void:
	for case in Goldens.cases("gradients"):
		var net := Goldens.network(case)
		var factor: float = 1.0 / case.samples[0].y.size()
		var losses: Array = case.samples.map(
			func(sample): return Goldens.learn(net, sample, case.backward_n)
		)
		check_close(losses, case.losses)
		check_close(Goldens.of_dense_layers(net, GRADIENTS), Goldens.scaled(case.gradients, factor))
		check_close(_sum_of_squares(net), case.sum_of_squares * factor * factor)


func test_training() -> void:
	for case in Goldens.untagged("training"):
		_check_training(case, func(_net): return case.lr)


func test_training_with_several_outputs_takes_that_many_times_the_rate() -> void:
	for case in Goldens.tagged("training", "mse_no_1_over_n"):
		_check_training(case, func(_net): return case.lr * case.samples[0].y.size())


func test_training_with_clipping_differs_by_the_norm() -> void:
	for case in Goldens.tagged("training", "clip_squared_norm"):
		# The rate undoes the right scaling and applies G-Mind's, so any other scaling shows.
		var clip_like_gmind := func(net: Sequential) -> float:
			var squares := _sum_of_squares(net)
			net.clip_gradients(case.clip)
			return case.lr * minf(1.0, case.clip / squares) / minf(1.0, case.clip / sqrt(squares))
		_check_training(case, clip_like_gmind)


func test_clipping_by_the_norm() -> void:
	for case in Goldens.cases("clip"):
		var layer := Dense.create_gmind(2, 1, 0)
		layer.gradients_w = case.before.gradients_w
		layer.gradients_b = case.before.gradients_b
		check_close(layer.calculate_gradient_norm(), case.sum_of_squares)
		var net := Sequential.create([layer])
		net.clip_gradients(case.max_norm)
		var corrected = Goldens.scaled(
			case.before, minf(1.0, case.max_norm / sqrt(case.sum_of_squares))
		)
		check_close(
			Goldens.of_dense_layers(net, GRADIENTS), [corrected if case.bug else case.after]
		)


func test_scheduler() -> void:
	for case in Goldens.untagged("scheduler"):
		check_close(_trace(_scheduler(case), case), case.trace)


func test_a_subtracting_scheduler_in_gminds_first_state_repeats_gmind() -> void:
	for case in Goldens.cases("scheduler"):
		var scheduler := _scheduler(case).subtracting()
		scheduler.cooldown_counter = scheduler.cooldown
		scheduler.best = 0.0 if case.args[1] == "max" else 1e6
		check_close(_trace(scheduler, case), case.trace)


func test_the_scheduler_multiplies() -> void:
	var case: Dictionary = Goldens.tagged("scheduler", "scheduler_subtracts")[0]
	var rates := _trace(_scheduler(case), case).map(func(state): return state.lr)
	check_close(rates, [0.5, 0.5, 0.0625, 0.0625, 0.0625, 0.01, 0.01, 0.01, 0.01, 0.01, 0.01])


func test_the_scheduler_starts_outside_cooldown() -> void:
	var case: Dictionary = Goldens.tagged("scheduler", TAGS_WITH_TESTS.scheduler[1])[0]
	var trace := _trace(_scheduler(case), case)
	check_close(trace.map(func(state): return state.best), [5, 4, 3, 3, 3, 3, 3, 3])
	check_close(
		trace.map(func(state): return state.lr), [1, 1, 1, 0.25, 0.25, 0.25, 0.0625, 0.0625]
	)


func test_scaler() -> void:
	for case in Goldens.untagged("scaler"):
		var scaler := MinMaxScaler.new()
		scaler.fit(Tensor.create(case.fit))
		check_close([scaler.min_value, scaler.max_value], [case.min_value, case.max_value])
		check_close(scaler.transform(Tensor.create(case.x)), case.transform)
		check_close(scaler.inverse_transform(Tensor.create(case.z)), case.inverse_transform)


func test_saved_models() -> void:
	for case in Goldens.untagged("models"):
		var net := Sequential.new()
		check_eq(net.load_model(Goldens.FOLDER.path_join(case.file)), OK)
		check_eq(net.layers.map(func(layer): return layer.get_class()), case.layer_types)
		check_close(Goldens.runs(net, case.runs), case.runs)


## `before_step` takes the network and returns the learning rate.
func _check_training(case: Dictionary, before_step: Callable) -> void:
	var net := Goldens.network(case)
	var recorded_steps: Array = case.checkpoints.map(
		func(checkpoint): return int(checkpoint.after_step)
	)
	var checkpoints := []
	var batch := int(case.batch)
	for step in int(case.steps):
		var losses := []
		for index in range(step * batch, (step + 1) * batch):
			losses.append(Goldens.learn(net, case.samples[index % case.samples.size()], batch))
		net.step(before_step.call(net), case.grad_to_zero)
		if step + 1 in recorded_steps:
			var params := Goldens.of_dense_layers(net, PARAMETERS)
			checkpoints.append({"after_step": step + 1, "losses": losses, "params": params})
	check_close(checkpoints, case.checkpoints)
	check_close(Goldens.runs(net, case.final_runs), case.final_runs)


func _sum_of_squares(net: Sequential) -> float:
	var total := 0.0
	for layer in net.layers:
		if layer is Dense:
			total += layer.calculate_gradient_norm()
	return total


func _scheduler(case: Dictionary) -> ReduceLROnPlateau:
	var args: Array = case.args
	return ReduceLROnPlateau.create(
		int(args[0]), args[1], args[2], args[3], int(args[4]), int(args[5]), args[6]
	)


func _trace(scheduler: ReduceLROnPlateau, case: Dictionary) -> Array:
	var trace := []
	var rate: float = case.start_lr
	for recorded in case.trace:
		rate = scheduler.step(recorded.metric, rate)
		trace.append({"metric": recorded.metric, "lr": rate})
		for property in ["best", "num_bad_epochs", "cooldown_counter"]:
			trace[-1][property] = scheduler.get(property)
	return trace
