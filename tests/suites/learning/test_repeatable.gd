extends "res://support/suite.gd"
## One seed gives the same bits on any number of threads. Each job is large enough to use them.

const Arena := preload("res://support/tasks/arena.gd")
const CartPole := preload("res://support/tasks/cart_pole.gd")


func test_a_dense_network_with_dropout():
	_check_repeats(
		func():
			var layers = [Dense.create(300, 500), Relu.new(), Dropout.create(0.1)]
			layers += [Dense.create(500, 500), Tanh.new(), Dense.create(500, 3)]
			return _fitted(layers, [327, 300])
	)


func test_a_convolutional_network():
	_check_repeats(
		func():
			var layers = [Conv2D.create(3, 16, 3), Relu.new(), Conv2D.create(16, 16, 3)]
			layers += [MaxPool2D.create(2), Flatten.new(), Dense.create(16 * 8 * 8, 3)]
			return _fitted(layers, [218, 3, 20, 20])
	)


func test_a_recurrent_network():
	_check_repeats(
		func():
			var layers = [GRU.create(64, 192), Flatten.new(), Dense.create(4 * 192, 3)]
			return _fitted(layers, [218, 4, 64])
	)


func test_a_policy():
	_check_repeats(
		func():
			var arena = Arena.new(CartPole, 16)
			add_child(arena)
			var settings = {net_arch = [256, 256], n_steps = 32, batch_size = 256, n_epochs = 2}
			var trainer = arena.add_trainer(PPO.new(), settings)
			Arena.train(trainer, 2000)
			var bytes = trainer.policy.to_bytes()
			arena.free()
			return bytes
	)


func _fitted(layers: Array, shape: Array) -> PackedByteArray:
	var model = Sequential.create(layers)
	var trainer = ModelTrainer.create(model, MSELoss.new(), Adam.create(model.parameters()))
	trainer.epochs = 2
	trainer.batch_size = 109
	check_eq(trainer.fit(Tensor.randn(shape), Tensor.randn([shape[0], 3])).loss.size(), 2)
	return model.to_bytes()


func _check_repeats(train: Callable):
	var original = Noggin.get_threads()
	var results = []
	for run in [[1, 1], [1, 2], [1, 7], [2, 1]]:
		Arena.seed_all(run[0])
		Noggin.set_threads(run[1])
		results.append(train.call())
	Noggin.set_threads(original)
	check(results[1] == results[0], "two threads differ from one")
	check(results[2] == results[0], "seven threads differ from one")
	check(results[3] != results[0], "the seed has no effect")
