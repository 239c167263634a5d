extends "res://support/suite.gd"


class Block:
	var gain := Tensor.create([2.0]).with_grad()
	var inner: Array[Dense] = [Dense.create(2, 2)]
	var by_name := {"offset": Tensor.zeros([2]).with_grad()}

	func forward(x: Tensor) -> Tensor:
		return inner[0].forward(x).mul(gain).add(by_name.offset)

	func parameters() -> Array:
		return [gain, by_name.offset] + inner[0].parameters()


class Fixed:
	func _init(_size: int):
		pass

	func forward(x: Tensor) -> Tensor:
		return x


class Loop:
	var model: WeakRef

	func forward(x: Tensor) -> Tensor:
		model.get_ref().training = false
		return model.get_ref().forward(x)


func test_a_clone_copies_the_tensors_and_layers_in_a_script():
	var model = Sequential.create([Block.new()])
	model.layers[0].by_name.offset.assign(0.5)
	var before = model.predict([1, 2])
	var copy = model.clone()
	check_eq(copy.predict([1, 2]), before)
	check(model.mutated(1.0).predict([1, 2]) != before)
	copy.set_flat_parameters(Tensor.zeros([9]).values)
	check_eq(model.predict([1, 2]), before)


func test_a_script_that_cannot_be_made_again_is_asked_for_clone():
	expect_invalid(Sequential.create([Fixed.new(1)]).clone(), ["clone"])


func test_a_layer_that_calls_its_own_model_is_one_error():
	var layer = Loop.new()
	var model = Sequential.create([layer])
	layer.model = weakref(model)
	expect_invalid(model.forward(Tensor.ones([1])), ["forward", "itself"])


func test_a_parameter_is_the_same_object_each_time():
	var model = Sequential.create([Dense.create(2, 2), Block.new()])
	var first = model.parameters()
	check(model.parameters() == first)
	check(model.parameters()[0] == model.layers[0].parameters()[0])
