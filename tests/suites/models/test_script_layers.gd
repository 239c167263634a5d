extends "res://support/suite.gd"

const ScaleLayer := preload("res://fixtures/models/scale_layer.gd")


class Residual:
	var inner = Sequential.mlp([2, 2])

	func forward(x: Tensor) -> Tensor:
		return x.add(inner.forward(x))

	func parameters() -> Array:
		return inner.parameters()


class Hook:
	var action: Callable

	func _init(callable: Callable) -> void:
		action = callable

	func forward(x: Tensor):
		return action.call(x)


func test_a_script_layer_forwards_and_predicts():
	var model = Sequential.create([ScaleLayer.new(), Relu.new(), Hook.new(func(x): return x.neg())])
	check_eq(model.forward(Tensor.create([[1, -1]])), [[-2, 0]])
	check_eq(model.predict([1, -1]), [-2, 0])
	check_eq(model.predict_batch([1, -1, 3, 4], 2), [-2, 0, -6, -8])


func test_its_parameters_train_with_the_rest():
	var scale = ScaleLayer.new()
	var model = Sequential.create([Residual.new(), scale])
	check_eq(model.parameters().size(), 3)
	model.set_flat_parameters([1, 0, 0, 1, 0, 0, 2])
	model.forward(Tensor.create([1, 2])).backward()
	SGD.create(model.parameters(), 0.5).step()
	check_eq(model.get_flat_parameters(), [0, -2, -1, -1, -1, -1, -1])
	check_eq(scale.parameters()[0], [-1])


func test_predict_records_no_graph_for_it():
	var recorded = []
	var spy = func(x):
		recorded.append(x.requires_grad)
		return x
	var model = Sequential.create([ScaleLayer.new(), Hook.new(spy)])
	model.predict([1])
	model.forward(Tensor.ones([1]))
	check_eq(recorded, [false, true])


func test_it_may_call_back_into_its_model():
	var model = Sequential.create([ScaleLayer.new()])
	var watcher = weakref(model)
	model.add_layer(Hook.new(func(x): return x.add(watcher.get_ref().get_flat_parameters()[0])))
	check_eq(model.forward(Tensor.ones([1])), [4])
	check_eq(model.predict([1]), [4])


func test_it_must_return_a_tensor():
	var model = Sequential.create([Hook.new(func(_x): return "text")])
	expect_invalid(model.forward(Tensor.ones([1])), ["forward", "String"])
	check_eq(model.predict([1]), [])
	expect_error(["predict", "String"])
