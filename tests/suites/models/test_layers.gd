extends "res://support/suite.gd"
## What the comparison with PyTorch leaves out: initial weights, randomness, state and mistakes.


func test_dense_starts_scaled_to_its_fan_in():
	Noggin.seed(1)
	var narrow = Dense.create(16, 200).parameters()
	var wide = Dense.create(1600, 200).parameters()
	check_eq([wide[0].shape, wide[1].shape], [[200, 1600], [200]])
	check_close(narrow[0].std().item() / wide[0].std().item(), 10, 0.05)
	check(wide[0].requires_grad and wide[1].requires_grad)


func test_a_seed_fixes_a_dense_layer():
	var weights = [3, 3, 4].map(
		func(value): return Dense.create(4, 4, value).parameters()[0].values
	)
	check(weights[0] == weights[1] and weights[0] != weights[2])


func test_from_tensors_makes_trainable_copies():
	var weights = Tensor.create([[1, 2], [3, 4], [5, 6]])
	var layer = Dense.from_tensors(weights, Tensor.create([1, 0, -1]))
	weights.set_at([0, 0], 100)
	var output = layer.forward(Tensor.create([1, 10]))
	check_eq(output, [22, 43, 64])
	output.backward()
	check_eq(layer.parameters()[0].grad, [[1, 10], [1, 10], [1, 10]])
	check(not weights.requires_grad)


func test_three_layers_also_forward_packed_arrays():
	var input = PackedFloat32Array([-1, 2])
	for layer in [Dense.create(2, 3), Sigmoid.new(), LeakyRelu.create(0.1)]:
		var output = layer.forward(input)
		check_eq(typeof(output), TYPE_PACKED_FLOAT32_ARRAY)
		check_close(output, layer.forward(Tensor.create(input)))


func test_dropout_drops_its_share_and_scales_the_rest():
	Noggin.seed(1)
	var x = Tensor.ones([20_000]).with_grad()
	var output = Dropout.create(0.75).forward(x)
	check(output.eq(0).logical_or(output.eq(4)).all())
	check_close(output.eq(0).cast(Tensor.FLOAT32).mean().item(), 0.75, 0.02)
	output.backward()
	check(x.grad.values == output.values)


func test_training_switches_dropout_in_nested_models():
	var model = Sequential.create([Sequential.create([Dropout.create(0.5)])])
	var ones = Tensor.ones([100])
	check(model.training and model.forward(ones).eq(0).any())
	check_eq(model.predict(ones.values), ones)
	model.training = false
	check_eq(model.forward(ones), ones)


func test_layer_norm_uses_its_eps():
	var layer = LayerNorm.create(2)
	layer.eps = 3
	check_close(layer.forward(Tensor.create([0, 2])), [-0.5, 0.5])


func test_recurrent_steps_add_up_to_forward():
	for layer in [GRU.create(3, 4), LSTM.create(3, 4)]:
		var sequences = Tensor.randn([2, 5, 3]).with_grad()
		var expected = layer.forward(sequences)
		expected.backward()
		var copy = sequences.detach().with_grad()
		var outputs = []
		var state = null
		for time in 5:
			var result = layer.step(copy.slice(1, time, time + 1).squeeze(1), state)
			outputs.append(result[0])
			state = result[1]
		Tensor.stack(outputs, 1).backward()
		check_close(Tensor.stack(outputs, 1), expected)
		check_close(copy.grad, sequences.grad)


func test_impossible_settings():
	expect_invalid(Dense.create(-4, 2), ["create", -4])
	expect_invalid(
		Dense.from_tensors(Tensor.ones([3, 2]), Tensor.ones([5])), ["from_tensors", 3, 5]
	)
	expect_invalid(Dropout.create(1.5), ["create", 1.5])
	expect_invalid(LayerNorm.create(-2), ["create", -2])
	expect_invalid(Embedding.create(-2, 3), ["create", -2])
	expect_invalid(Conv2D.create(1, 1, 3, 0), ["create", "stride"])
	expect_invalid(MaxPool2D.create(0), ["create", 0])
	expect_invalid(GRU.create(3, -2), ["create", -2])


func test_inputs_that_do_not_fit():
	expect_invalid(Dense.create(4, 2).forward(Tensor.ones([5])), ["forward", 4, 5])
	expect_invalid(LayerNorm.create(4).forward(Tensor.ones([2, 5])), ["forward", 4, 5])
	expect_invalid(Embedding.create(4, 2).forward(Tensor.create([7])), ["forward", 4, 7])
	expect_invalid(Reshape.create([2, 2]).forward(Tensor.ones([3, 5])), ["forward", "2, 2", 5])
	expect_invalid(Conv2D.create(4, 1, 3).forward(Tensor.ones([1, 5, 8, 8])), ["forward", 4, 5])
	expect_invalid(Conv2D.create(1, 1, 5).forward(Tensor.ones([1, 1, 4, 4])), ["forward", 4, 5])
	expect_invalid(MaxPool2D.create(2).forward(Tensor.ones([5])), ["forward", 5])
	expect_invalid(LSTM.create(4, 2).forward(Tensor.ones([1, 3, 5])), ["forward", 4, 5])
	expect_invalid(Relu.new().forward(null), ["forward", "null"])
