extends "res://support/suite.gd"

const A := [[1, 2, 3], [4, 5, 3]]


func test_equal_shapes():
	check_eq(_combine("+", Tensor.create([[-1, 4, 0], [1, 2, 3]])), [[-1, 10, 3], [6, 9, 9]])


func test_a_broadcast_row():
	check_eq(_combine("+", Tensor.create([[-1, 4, 0]])), [[-1, 10, 3], [2, 13, 3]])
	check_eq(_combine("*", Tensor.create([[-1, 4, 0]])), [[-2, 16, 0], [-8, 40, 0]])


func test_the_broadcast_operand_has_a_gradient_of_its_own_shape():
	var row = Tensor.create([[-1, 4, 0]]).with_grad()
	_combine("*", row).backward()
	check_eq(row.grad, [[10, 14, 12]])


func _combine(op: String, b):
	return Tensor.combine(op, Tensor.create(A), b, 1, 2)
