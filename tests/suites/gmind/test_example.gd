extends "res://support/suite.gd"


func test_the_example_in_gminds_documentation() -> void:
	var tensor := Tensor.create([-1.4, 0.3, 0.9])
	check_eq(str(tensor), "Tensor(values=[-1.4, 0.3, 0.9])")
	var sigmoid := Sigmoid.new()
	var squashed: PackedFloat32Array = sigmoid.forward(tensor.to_packedfloat32array())
	check_close(squashed, [0.197816, 0.574443, 0.710949], 1e-6)
	var result := Tensor.create(squashed)
	result.add_grad_func(sigmoid)
	check_eq(str(result.grad_funcs), "[Sigmoid()]")
	result.backward(1)


func test_a_history_made_by_hand_reaches_the_layers() -> void:
	var layer := Dense.from_data(2, 1, [[1, -1]], [0], [[0, 0]], [0])
	var sigmoid := Sigmoid.new()
	var result := Tensor.create(sigmoid.forward(layer.forward(PackedFloat32Array([2, 2]))))
	result.add_grad_func(layer)
	result.add_grad_func(sigmoid)
	result.backward(0.5)
	check_close([layer.gradients_w, layer.gradients_b], [[[1, 1]], [0.5]])
