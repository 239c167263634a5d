extends RefCounted
## Models that between them hold every kind of layer, each with settings that are not the defaults.


## Returns `model` and flat `input` pairs, by name.
static func all() -> Dictionary:
	var min_max = MinMaxScaler.new()
	min_max.fit(Tensor.randn([9, 5]))
	var standard = StandardScaler.new()
	standard.fit(Tensor.rand([9, 5]))
	var dense = [min_max, standard, Dense.create(5, 7), LayerNorm.create(7), Dropout.create(0.25)]
	dense[3].eps = 0.01
	dense += [LeakyRelu.create(0.3), Sequential.mlp([7, 6, 6], "tanh"), Elu.new(), Gelu.new()]
	dense += [Silu.new(), Sigmoid.new(), Dense.create(6, 3), Softmax.new()]
	var image = [Reshape.create([2, 9, 8]), Conv2D.create(2, 3, 3, 2, 1), Relu.new()]
	image += [MaxPool2D.create(2), Flatten.new(), Dense.create(12, 2)]
	var sequence = [
		Reshape.create([4]), Embedding.create(5, 3), GRU.create(3, 4), LSTM.create(4, 2)
	]
	return {
		"dense": {"model": Sequential.create(dense), "input": Tensor.randn([5]).values},
		"image": {"model": Sequential.create(image), "input": Tensor.randn([144]).values},
		"sequence":
		{"model": Sequential.create(sequence), "input": PackedFloat32Array([4, 0, 2, 2])},
	}
