extends "res://support/suite.gd"
## Each of G-Mind's bugs gives the right result or a clear error. `docs/gmind.md` numbers them.

const Goldens := preload("res://support/gmind/goldens.gd")


class Unsaveable:
	func forward(x: PackedFloat32Array) -> PackedFloat32Array:
		return x

	func calculate_derivative() -> Tensor:
		return Tensor.create([1.0])


func test_01_the_mse_gradient_is_that_of_the_mean() -> void:
	var layer := Dense.from_data(1, 3, [[1], [2], [3]], [0, 0, 0], [[0], [0], [0]], [0, 0, 0])
	Goldens.learn(Sequential.create([layer]), {"x": [3], "y": [0, 0, 0]}, 1)
	check_close(layer.gradients_b, [2, 4, 6])


func test_02_clipping_goes_by_the_norm() -> void:
	for case in [[10.0, 1.0, 1.0], [3.0, 5.0, 3.0], [0.4, 0.25, 0.25]]:
		var layer := _unit(1.0)
		layer.set_gradient_w(0, 0, case[0])
		Sequential.create([layer]).clip_gradients(case[1])
		check_close(layer.get_gradient_w(0, 0), case[2])


func test_03_the_scheduler_multiplies_unless_told_to_subtract() -> void:
	for case in [[false, 0.05], [true, 0.4]]:
		var scheduler := ReduceLROnPlateau.create(0, "min")
		scheduler.subtracts = case[0]
		scheduler.step(1.0, 0.5)
		check_close(scheduler.step(1.0, 0.5), case[1])


func test_04_rising_negative_rewards_are_improvements() -> void:
	var scheduler := ReduceLROnPlateau.create(0, "max")
	for reward in [-30.0, -20.0, -10.0]:
		check_eq([scheduler.step(reward, 0.5), scheduler.best], [0.5, reward])


func test_05_the_scheduler_heeds_the_first_metric() -> void:
	var scheduler := ReduceLROnPlateau.create(5, "min", 0.1, 0.1, 0, 3)
	check(not scheduler.in_cooldown())
	scheduler.step(7.0, 0.5)
	check_eq(scheduler.best, 7.0)


func test_06_loading_replaces_the_layers_or_fails_aloud() -> void:
	var net := Sequential.create([_unit(1.0)])
	check_eq(net.load_model(Goldens.FOLDER.path_join("models/fresh.gmind")), OK)
	check_eq(net.layers.size(), 3)
	check(net.load_model(scratch_dir().path_join("missing.gmind")) != OK)
	expect_error(["missing.gmind"])
	check_eq(net.layers.size(), 3)


func test_07_backward_uses_the_input_and_target_of_its_own_loss() -> void:
	var layer := _unit(2.0)
	var net := Sequential.create([layer])
	var target := Tensor.create([0.0])
	var criterion := MSELoss.new()
	var loss := criterion.forward(net.forward(Tensor.create([1.0])), target)
	criterion.forward(net.forward(Tensor.create([100.0])), target)
	target.values[0] = 50.0
	loss.backward(1)
	check_close(layer.gradients_w, [[4.0]])


func test_07_one_activation_may_be_used_twice() -> void:
	var first := _unit(1.0)
	var leaky := LeakyRelu.create(0.5)
	Sequential.create([first, leaky, _unit(-3.0), leaky]).forward(Tensor.create([1.0])).backward(1)
	check_close(first.gradients_b, [-1.5])


func test_08_backward_needs_no_loss_and_networks_nest() -> void:
	var inner := _unit(2.0)
	var net := Sequential.create([Sequential.create([inner]), _unit(3.0)])
	var output := net.forward(Tensor.create([5.0]))
	output.backward(1)
	check_close([output.values, inner.gradients_w], [[30.0], [[15.0]]])


func test_09_a_batch_is_a_batch_and_a_wrong_length_names_both_sizes() -> void:
	var net := Sequential.create([Dense.from_data(2, 1, [[1, 10]], [0], [[0, 0]], [0])])
	check_close(net.forward(Tensor.create([[1, 2], [3, 4]])), [[21], [43]])
	check(not net.forward(Tensor.create([1, 2, 3, 4, 5])).is_valid())
	expect_error(["2", "5"])


func test_10_set_data_copies_and_checks_shapes() -> void:
	var layer := _unit(1.0)
	var rows := [[2.0]]
	layer.set_data(rows, [3.0])
	rows[0][0] = 9.0
	layer.set_data([[1.0], [1.0], [1.0]], [0.0, 0.0, 0.0])
	expect_error(["set_data", "3"])
	check_eq([layer.weights, layer.biases], [[[2.0]], [3.0]])
	layer.weights = rows
	check_eq(layer.weights, [[9.0]])


func test_11_reseeding_replaces_the_weights() -> void:
	var layer := Dense.create_gmind(3, 2, 1)
	layer.set_gradient_w(0, 0, 1.0)
	layer.set_randf_weights_bias_and_zero_gradients(42)
	check_eq(layer.weights, Dense.create_gmind(3, 2, 42).weights)
	check_eq(layer.calculate_gradient_norm(), 0.0)


func test_12_saving_makes_the_folder_and_refuses_a_layer_without_save() -> void:
	var path := scratch_dir().path_join("models/model.gmind")
	check_eq(Sequential.create([_unit(1.0)]).save_model(path), OK)
	var saved := FileAccess.get_file_as_string(path)
	check(Sequential.create([Sigmoid.new(), Unsaveable.new()]).save_model(path) != OK)
	expect_error(["save"])
	check_eq(FileAccess.get_file_as_string(path), saved)


func test_13_a_sequential_frees_itself_and_survives_copying() -> void:
	var net := Sequential.create([_unit(2.0)])
	var path := scratch_dir().path_join("net.tres")
	check_eq(ResourceSaver.save(net, path), OK)
	for copy in [net.duplicate(), ResourceLoader.load(path, "", ResourceLoader.CACHE_MODE_IGNORE)]:
		check_eq(copy.forward(Tensor.create([3.0])).values, [6.0])
	check(not is_instance_id_valid(_id_of_a_dropped_network()))


func test_14_threads_share_a_network() -> void:
	var net := Sequential.create([_unit(2.0), LeakyRelu.create(0.5)])
	var count_right := func(x: float) -> int:
		var right := 0
		for repeat in 2000:
			right += int(net.forward(Tensor.create([x])).values[0] == 2.0 * x)
		return right
	var threads := [Thread.new(), Thread.new(), Thread.new()]
	for index in threads.size():
		threads[index].start(count_right.bind(index + 1.0))
	check_eq(threads.map(func(thread): return thread.wait_to_finish()), [2000, 2000, 2000])


func test_15_activations_at_their_extremes() -> void:
	check_close(Sigmoid.create([-710.0, -1e30, 710.0]).calculate_derivative(), [0, 0, 0])
	var steep := LeakyRelu.create(2.0)
	check_eq(steep.forward(PackedFloat32Array([-1, 1])), [-2, 1])
	check_eq(steep.calculate_derivative(), [2, 1])


func test_16_a_scaler_never_gives_nan() -> void:
	var scaler := MinMaxScaler.new()
	check(not scaler.transform(Tensor.create([1.0])).is_valid())
	expect_error(["fit"])
	scaler.fit(Tensor.create([4.0, 4.0]))
	var scaled := scaler.transform(Tensor.create([4.0]))
	check_eq([scaled, scaler.inverse_transform(scaled)], [[0.0], [4.0]])


func test_17_a_dense_layer_prints_its_sizes() -> void:
	var text := str(Dense.create_gmind(3, 7, 0))
	check(text.begins_with("Dense(") and "3" in text and "7" in text, text)


func _unit(weight: float) -> Dense:
	return Dense.from_data(1, 1, [[weight]], [0], [[0]], [0])


func _id_of_a_dropped_network() -> int:
	var net := Sequential.create([_unit(2.0)])
	net.forward(Tensor.create([1.0])).backward(1)
	return net.get_instance_id()
