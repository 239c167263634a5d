extends "res://support/suite.gd"
## A mistake logs one error with the call and the sizes or types, and changes nothing.


func test_values_that_are_no_tensor():
	expect_invalid(Tensor.create([[1, 2], [3]]), ["create", 2, 1])
	expect_invalid(Tensor.create([1, [2]]), ["create"])
	expect_invalid(Tensor.create([1, "x"]), ["create", "String"])
	expect_invalid(Tensor.create([1], 99), ["create", 99])
	expect_invalid(Tensor.from_packed(PackedFloat32Array([1, 2, 3]), [2, 2]), ["from_packed", 3])
	expect_invalid(Tensor.from_image(null), ["from_image", "null"])


func test_an_array_that_holds_itself():
	var endless = []
	endless.append(endless)
	expect_invalid(Tensor.create(endless), ["create"])
	endless.clear()


func test_impossible_sizes():
	expect_invalid(Tensor.zeros([2, -3]), ["zeros", -3])
	expect_invalid(Tensor.zeros([1 << 40, 1 << 40]), ["zeros"])
	expect_invalid(Tensor.ones([1 << 50]), ["ones"])
	expect_invalid(Tensor.eye(-1), ["eye", -1])
	expect_invalid(Tensor.arange(0, 1, 0), ["arange"])
	expect_invalid(Tensor.linspace(0, 1, -2), ["linspace", -2])


func test_operands_of_the_wrong_type():
	var x = Tensor.ones([2, 2])
	for method in ["add", "sub", "mul", "div", "pow", "maximum", "lt", "logical_and", "matmul"]:
		expect_invalid(x.call(method, null), [method, "null"])
	expect_invalid(x.add("two"), ["add", "String"])
	expect_invalid(x.add(self), ["add", "Node"])
	expect_invalid(Tensor.stack([x, null]), ["stack", "null"])
	expect_invalid(Tensor.combine("%", x, x), ["combine", "%"])


func test_shapes_that_do_not_fit():
	var a = Tensor.ones([2, 3])
	var b = Tensor.ones([4, 5])
	for method in ["add", "div", "minimum", "eq", "matmul"]:
		expect_invalid(a.call(method, b), [method, "[2, 3]", "[4, 5]"])
	expect_invalid(Tensor.ones([2]).dot(Tensor.ones([3])), ["dot", 2, 3])
	expect_invalid(Tensor.stack([a, b]), ["stack", "[2, 3]", "[4, 5]"])
	expect_invalid(Tensor.concat([a, b]), ["concat", "[2, 3]", "[4, 5]"])
	expect_invalid(Tensor.concat([]), ["concat"])
	expect_invalid(Tensor.where(a.gt(0), a, b), ["where", "[4, 5]"])
	expect_invalid(a.reshape([4, -1]), ["reshape", "[2, 3]", 4])
	expect_invalid(a.reshape([-1, -1]), ["reshape", -1])
	expect_invalid(a.expand([4, 3]), ["expand", "[2, 3]", "[4, 3]"])


func test_axes_that_do_not_exist():
	var x = Tensor.ones([2, 3])
	for method in ["sum", "mean", "max", "std", "argmax", "softmax", "squeeze", "unsqueeze"]:
		expect_invalid(x.call(method, 7), [method, 7])
		expect_invalid(x.call(method, -7), [method, -7])
	expect_invalid(x.sum([0, 0]), ["sum"])
	expect_invalid(x.permute([0, 0]), ["permute"])
	expect_invalid(x.slice(1, 0, 3, 0), ["slice"])


func test_indices_out_of_range():
	var x = Tensor.ones([2, 3])
	expect_invalid(x.index_select(1, [0, 8]), ["index_select", 8])
	expect_invalid(x.gather(1, Tensor.create([[8], [0]], Tensor.INT64)), ["gather", 8])
	expect_invalid(Tensor.create([8], Tensor.INT64).one_hot(4), ["one_hot", 8, 4])
	check_eq(x.at([0, 8]), NAN)
	expect_error(["at", 8])
	check_eq(x.item(), NAN)
	expect_error(["item", "[2, 3]"])


func test_an_empty_tensor_has_no_extreme():
	for method in ["max", "min", "argmax", "argmin"]:
		expect_invalid(Tensor.create([]).call(method), [method])


func test_a_failed_change_changes_nothing():
	var x = Tensor.create([[1, 2], [3, 4]])
	x.set_at([8, 0], 9)
	expect_error(["set_at", 8])
	x.assign(Tensor.ones([3]))
	expect_error(["assign", "[2, 2]", "[3]"])
	x.append([5, 6, 7])
	expect_error(["append", 3])
	check_eq(x, [[1, 2], [3, 4]])


func test_only_floats_have_gradients():
	var integers = Tensor.create([1], Tensor.INT64)
	integers.requires_grad = true
	expect_error(["requires_grad"])
	check(not integers.requires_grad)


func test_an_invalid_tensor_flows_on_without_more_errors():
	var weights = Tensor.ones([2]).with_grad()
	var broken = weights.add(Tensor.ones([3]))
	expect_invalid(broken, ["add"])
	var output = Sequential.mlp([2, 2]).forward(weights.mul(broken.relu().reshape([2])))
	var loss = MSELoss.new().forward(Tensor.stack([output, weights]), Tensor.ones([2, 2]))
	loss.backward()
	check(not loss.is_valid() and not weights.grad.is_valid())
	check_eq([loss.item(), loss.values, loss.to_array(), loss.any()], [NAN, [], [], false])
