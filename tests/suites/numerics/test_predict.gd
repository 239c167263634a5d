extends "res://support/suite.gd"
## The flat inference plan against the general path, and both against 64-bit arithmetic.

const SampleModels := preload("res://support/sample_models.gd")


func test_dense_layers_on_both_sides_of_tile_edges():
	Noggin.seed(1)
	for sizes in [[1, 1], [3, 7], [8, 16], [17, 15], [31, 33], [64, 65], [300, 4], [520, 130]]:
		for rows in [1, 2, 5, 6, 7, 13, 65]:
			_check_dense(sizes[0], sizes[1], rows)


func test_every_layer_predicts_what_it_forwards():
	var samples = SampleModels.all()
	for kind in samples:
		var model = samples[kind].model
		var rows = [samples[kind].input, samples[kind].input.duplicate()]
		rows[1].reverse()
		model.training = false
		var expected = model.forward(Tensor.create(rows))
		model.training = true
		check_close(model.predict_batch(rows[0] + rows[1], 2), expected.values, 1e-5, kind)
		check_close(model.predict(rows[1]), expected.slice(0, 1, 2).values, 1e-5, kind)


func test_results_do_not_depend_on_the_thread_count():
	var original = Noggin.get_threads()
	var inputs = Tensor.randn([1000, 200])
	var model = Sequential.mlp([200, 300, 100, 10])
	var results = []
	for threads in [1, 2, 5]:
		Noggin.set_threads(threads)
		var copy = model.clone()
		copy.forward(inputs).square().mean().backward()
		copy.step(0.1)
		results.append(copy.predict_batch(inputs.values, 1000))
	Noggin.set_threads(original)
	check_eq(results[0].size(), 10_000)
	check(results[0] == results[1] and results[0] == results[2])


func _check_dense(inputs: int, outputs: int, rows: int) -> void:
	var title = "%d rows through %d-%d" % [rows, inputs, outputs]
	var model = Sequential.create([Dense.create(inputs, outputs), Tanh.new()])
	var x = Tensor.randn([rows, inputs]).with_grad()
	var leaves = [x] + Array(model.parameters())
	var doubles = leaves.map(func(leaf): return leaf.detach().cast(Tensor.FLOAT64).with_grad())
	var expected = doubles[0].matmul(doubles[1].transpose()).add(doubles[2]).tanh()

	var output = model.forward(x)
	check_close(output, expected, 1e-5, title)
	check_close(model.predict_batch(x.values, rows), expected.values, 1e-5, title)
	output.backward()
	expected.backward()
	for index in leaves.size():
		check_close(leaves[index].grad, doubles[index].grad, 1e-4, title)
