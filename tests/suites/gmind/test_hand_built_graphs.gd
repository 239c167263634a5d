extends "res://support/suite.gd"
## G-Mind's users chain layers, and write layers and losses, by hand.


class Cube:
	var inputs: PackedFloat32Array

	func forward(x: PackedFloat32Array) -> PackedFloat32Array:
		inputs = x
		return Tensor.create(x).pow(3).values

	func calculate_derivative() -> Tensor:
		return Tensor.create(inputs).square().mul(3)


class CubedError:
	var errors: Tensor

	func forward(y_hat: Tensor, y: Tensor) -> Tensor:
		errors = y_hat.detach().sub(y)
		var loss := Tensor.create([errors.pow(3).sum().item()], y_hat.grad_funcs)
		loss.add_grad_func(self)
		return loss

	func calculate_derivative() -> Tensor:
		return errors.square().mul(3)


class OwnDense:
	var weights := [[0.5, -1.0]]
	var gradients_w := [[0.0, 0.0]]
	var inputs: PackedFloat32Array

	func forward(x: PackedFloat32Array) -> PackedFloat32Array:
		inputs = x
		return Tensor.create(weights).matmul(x).values

	func calculate_derivative() -> Array:
		return weights

	func derivative_respect_weights() -> PackedFloat32Array:
		return inputs

	func apply_gradients(rate: float, _clean: bool) -> void:
		weights = Tensor.create(weights).sub(Tensor.create(gradients_w).mul(rate)).to_array()


func test_add_grad_func_reaches_each_layer_as_a_sequential_does():
	var model = _model()
	var by_hand = Tensor.create([0.3, -0.8])
	for layer in model.layers:
		by_hand.values = layer.forward(by_hand.to_packedfloat32array())
		by_hand.add_grad_func(layer)
	MSELoss.new().forward(by_hand, Tensor.create([1, 0])).backward(1)
	var twin = _model()
	MSELoss.new().forward(twin.forward(Tensor.create([0.3, -0.8])), [1, 0]).backward(1)
	_check_same_gradients(model, twin)
	check_eq(by_hand.grad_funcs, model.layers)


func test_a_loss_of_ones_own_trains():
	var model = _model()
	CubedError.new().forward(model.forward(Tensor.create([1, 2])), Tensor.ones([2])).backward(1)
	var twin = _model()
	twin.forward(Tensor.create([1, 2])).sub(1).pow(3).backward()
	_check_same_gradients(model, twin)


func test_a_packed_layer_takes_a_batch_row_by_row():
	var x = Tensor.create([[1, 2], [3, -1]]).with_grad()
	Sequential.create([Cube.new()]).forward(x).backward()
	check_close(x.grad, [[3, 12], [27, 3]])


func test_a_layer_with_gradients_w_is_trained():
	var layer = OwnDense.new()
	var model = Sequential.create([layer])
	model.forward(Tensor.create([2, 3])).backward(1)
	check_close(layer.gradients_w, [[2, 3]])
	model.step(0.1)
	check_close(layer.weights, [[0.3, -1.3]])


func test_steps_that_do_not_fit_fail_at_backward():
	var layer = Dense.create(2, 3)
	layer.forward(PackedFloat32Array([1, 2]))
	Tensor.create([1, 2], [layer]).backward(1)
	expect_error(["backward", "grad_funcs", 3, 2])
	Tensor.create([1, 2], [Sigmoid.new()]).backward(1)
	expect_error(["backward", "Sigmoid", "forward"])


func _model():
	var first = Dense.create_gmind(2, 3, 1)
	return Sequential.create([first, Sigmoid.new(), Cube.new(), Dense.create_gmind(3, 2, 2)])


func _check_same_gradients(model, twin):
	check(twin.layers[0].calculate_gradient_norm() > 0)
	for index in [0, 3]:
		check_close(model.layers[index].gradients_w, twin.layers[index].gradients_w)
		check_close(model.layers[index].gradients_b, twin.layers[index].gradients_b)
