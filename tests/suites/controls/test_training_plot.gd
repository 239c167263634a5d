extends "res://support/agent_suite.gd"

const ALSO_IN_EXPORT := true

var _plot := TrainingPlot.new()


func _ready():
	add(_plot, {size = Vector2(400, 200)})


func test_values_and_points_make_curves():
	_plot.add_value("loss", 3.0)
	_plot.add_point("return", 10, -1.0)
	_plot.add_value("loss", 2.0)
	for unusable in [NAN, INF, 1e300]:
		_plot.add_point("return", 20, unusable)
		_plot.add_point("other", unusable, 1)
	check_eq(_plot.get_curve_names(), ["loss", "return"])
	check_eq(_plot.get_points("loss"), [Vector2(1, 3), Vector2(2, 2)])
	check_eq(_plot.get_points("return"), [Vector2(10, -1)])
	_plot.clear()
	check_eq([_plot.get_curve_names(), _plot.get_points("loss")], [[], []])


func test_a_long_curve_keeps_its_course_in_few_points():
	for step in 100_000:
		_plot.add_point("line", step, step * 0.5 + (100 if step % 2 else -100))
	var points := _plot.get_points("line")
	check(points.size() >= 256 and points.size() <= 512, str(points.size()))
	check(points[0].x < 400 and points[-1].x > 99_600)
	for point in points:
		check_close(point.y, point.x * 0.5, 1e-4)


func test_going_back_replaces_what_came_after():
	for x in [1, 2, 3, 4]:
		_plot.add_point("a", x, 0)
	_plot.add_point("a", 2, 7)
	check_eq(_plot.get_points("a"), [Vector2(1, 0), Vector2(2, 7)])


func test_the_number_of_curves_is_limited():
	for index in 17:
		_plot.add_value(str(index), 1.0)
	expect_error(["TrainingPlot.add_value", "16 curves", "clear()"])
	check_eq(_plot.get_curve_names().size(), 16)


func test_it_follows_a_model_trainer_over_several_fits_and_threads():
	var trainer := _model_trainer()
	var x := Tensor.rand([16, 2])
	_plot.watch(trainer)
	var losses: Array = trainer.fit(x, x).loss
	var thread := Thread.new()
	thread.start(trainer.fit.bind(x, x))
	losses += thread.wait_to_finish().loss
	trainer.start(x, x)
	losses += (await trainer.finished).loss
	check_eq(_plot.get_curve_names(), ["loss", "validation_loss"])
	var points := Array(_plot.get_points("loss"))
	check_eq(points.map(func(point): return point.x), range(1, 10))
	check_close(points.map(func(point): return point.y), losses)
	_plot.watch(null)
	trainer.fit(x, x)
	check_eq(_plot.get_points("loss").size(), 9)


func test_it_follows_a_policy_trainer():
	add_probe("A", {max_steps = 4})
	var trainer := add_trainer({auto_update = false})
	_plot.trainer = trainer
	for metrics in [[], ["entropy", "unknown"]]:
		_plot.metrics = metrics
		step(trainer, 10)
		trainer.update()
	check_eq(_plot.get_curve_names(), ["mean_return", "entropy"])
	check_eq(_plot.get_points("mean_return"), [Vector2(10, 4)])
	check(_plot.trainer == trainer)
	trainer.free()
	check(_plot.trainer == null)


func test_either_side_may_be_freed():
	var trainer := _model_trainer()
	var weak = weakref(trainer)
	var other := TrainingPlot.new()
	other.watch(trainer)
	_plot.watch(trainer)
	other.free()
	check_eq(trainer.epoch_finished.get_connections().size(), 1)
	trainer = null
	check(weak.get_ref() == null)
	_plot.watch(Tensor.new())
	expect_error(["TrainingPlot.watch", "Tensor", "PolicyTrainer"])


func test_it_draws_any_numbers_at_any_size():
	var drawn := watch(_plot.draw)
	var series := [[], [0], [5, 5], [-1, -2], [1e-38, 3e38, -3e38], [1, 1 + 1e-9], [1e-9, 0, 10]]
	for values in series:
		for log_scale in [false, true]:
			_plot.clear()
			with(_plot, {log_scale = log_scale, title = "[b]\n".repeat(500), colors = []})
			_plot.size = Vector2(0, 0) if drawn.size() % 3 == 2 else Vector2(500, 300)
			for value in values:
				_plot.add_point("a", value, value)
				_plot.add_value("b", value)
			await get_tree().process_frame
			await get_tree().process_frame
	check(drawn.size() >= series.size() * 2)


func _model_trainer() -> ModelTrainer:
	var model := Sequential.mlp([2, 2])
	var trainer := ModelTrainer.create(model, MSELoss.new(), Adam.create(model.parameters()))
	return with(trainer, {epochs = 3, validation_fraction = 0.25})
