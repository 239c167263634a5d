extends "res://support/suite.gd"


func test_fit_learns_and_reports_each_epoch():
	Noggin.seed(1)
	var model = Sequential.mlp([2, 1])
	var trainer = _trainer(model, MSELoss.new(), 0.1, 30)
	var x = Tensor.randn([100, 2])
	var history = trainer.fit(x, x.matmul(Tensor.create([[2], [-3]])).add(1))
	check_eq(history.keys(), ["loss"])
	check_eq(history.loss.size(), 30)
	check(history.loss[-1] < history.loss[0] / 1000)
	check_close(model.get_flat_parameters(), [2, -3, 1], 1e-3)


func test_a_classifier_reports_validation_and_accuracy():
	Noggin.seed(1)
	var trainer = _trainer(Sequential.mlp([2, 2]), CrossEntropyLoss.new(), 0.5, 20)
	trainer.validation_fraction = 0.25
	var x = Tensor.randn([400, 2])
	var history = trainer.fit(x, x.argmax())
	for key in ["loss", "validation_loss", "accuracy"]:
		check_eq(history[key].size(), 20, key)
	check(history.accuracy[-1] > 0.9 and history.accuracy[-1] <= 1)


func test_the_loss_is_the_mean_over_rows_with_a_short_last_batch():
	var model = Sequential.mlp([2, 1])
	var x = Tensor.randn([19, 2])
	var y = Tensor.randn([19, 1])
	var expected = MSELoss.new().forward(model.forward(x), y).item()
	check_close(_trainer(model, MSELoss.new(), 1e-12, 1).fit(x, y).loss, [expected])


func test_rows_are_shuffled_and_validation_rows_are_random_and_never_trained_on():
	Noggin.seed(1)
	var spy = RowSpy.new()
	var trainer = _trainer(Sequential.create([spy, Dense.create(1, 1)]), MSELoss.new(), 1e-6, 2)
	trainer.validation_fraction = 0.25
	var rows = Tensor.arange(0, 40).reshape([40, 1])
	trainer.fit(rows, rows)
	var epochs = [spy.trained_on.slice(0, 30), spy.trained_on.slice(30)]
	check(epochs[0] != epochs[1], "both epochs had one order")
	for epoch in epochs:
		epoch.sort()
	check_eq(epochs[0], epochs[1])
	check(epochs[0][-1] - epochs[0][0] > 29, "the validation rows are one end of the data")


func test_early_stopping_keeps_the_best_weights():
	Noggin.seed(1)
	var model = Sequential.mlp([1, 1])
	# Equal rows make validation the same whichever are drawn; this rate overshoots ever further.
	var trainer = _trainer(model, MSELoss.new(), 0.6, 100)
	trainer.validation_fraction = 0.2
	trainer.patience = 3
	var history = trainer.fit(Tensor.ones([10, 1]), Tensor.full([10, 1], 5))
	check(history.loss.size() in [4, 5], "ran %d epochs" % history.loss.size())
	check(history.validation_loss[-1] > 2 * history.validation_loss[0])
	check_close((model.predict([1])[0] - 5) ** 2, history.validation_loss[0], 1e-4)


func test_a_seed_repeats_a_fit():
	var results = []
	for _run in 2:
		Noggin.seed(5)
		var model = Sequential.create([Dense.create(3, 8), Dropout.create(0.2), Dense.create(8, 1)])
		_trainer(model, MSELoss.new(), 0.01, 3).fit(Tensor.randn([50, 3]), Tensor.randn([50, 1]))
		results.append(model.get_flat_parameters())
	check_eq(results[0], results[1])


func test_data_that_does_not_fit_changes_nothing():
	var model = Sequential.mlp([2, 1])
	var before = model.get_flat_parameters()
	var trainer = _trainer(model, MSELoss.new(), 0.1, 1)
	check_eq(trainer.fit(Tensor.ones([6, 2]), Tensor.ones([7, 1])), {})
	expect_error(["fit", 6, 7])
	check_eq(trainer.fit(Tensor.ones([6, 5]), Tensor.ones([6, 1])), {})
	expect_error(["fit", 2, 5])
	check_eq(model.get_flat_parameters(), before)
	var optimizer = Adam.create(model.parameters())
	expect_invalid(ModelTrainer.create(model, null, optimizer), ["create", "null"])


func _trainer(model, loss, learning_rate: float, epochs: int):
	var trainer = ModelTrainer.create(model, loss, SGD.create(model.parameters(), learning_rate))
	trainer.epochs = epochs
	trainer.patience = epochs
	trainer.batch_size = 8
	trainer.validation_fraction = 0
	return trainer


class RowSpy:
	var trained_on := []

	var _probe = Tensor.ones([1]).with_grad()

	func forward(x: Tensor) -> Tensor:
		# Validation records no graph.
		if _probe.neg().requires_grad:
			trained_on.append_array(Array(x.values))
		return x
