extends "res://support/suite.gd"


func test_a_tensor_used_twice_gets_both_gradients():
	var a = Tensor.create([[1, 2], [3, 4]]).with_grad()
	a.matmul(a).backward()
	check_eq(a.grad, [[7, 11], [9, 13]])


func test_with_grad_returns_the_tensor_and_grad_starts_invalid():
	var x = Tensor.ones([2])
	check(not x.requires_grad)
	check(x.with_grad() == x and x.requires_grad)
	check(not x.grad.is_valid())
	check_eq(x.grad_fn, "")
	check("exp" in x.exp().grad_fn.to_lower())


func test_gradients_add_up_until_zero_grad():
	var x = Tensor.create([1, 2]).with_grad()
	x.square().backward()
	x.square().backward(4)
	check_eq(x.grad, [2.5, 5])
	x.zero_grad()
	x.mul(3).backward()
	check_eq(x.grad, [3, 3])


func test_backward_frees_the_graph_unless_kept():
	var x = Tensor.create([3]).with_grad()
	var y = x.square()
	y.backward(1, true)
	y.backward()
	y.backward()
	expect_error(["backward", "keep_graph"])
	check_eq(x.grad, [12])


func test_detach_cuts_the_graph():
	var x = Tensor.create([3]).with_grad()
	x.mul(x.detach()).backward()
	check_eq(x.grad, [3])


func test_no_grad_records_nothing_and_nests():
	var x = Tensor.create([3]).with_grad()
	var nested = func(): return [Noggin.no_grad(x.square), x.square()]
	for result in Noggin.no_grad(nested):
		check_eq(result, [9])
		check(not result.requires_grad)
	check(x.square().requires_grad)


func test_a_custom_op_uses_its_own_derivative():
	var a = Tensor.create([1.2, 2.7]).with_grad()
	var b = Tensor.create([1, 1]).with_grad()
	var straight_through = func(grad): return [grad, grad.mul(10)]
	var rounded = Tensor.custom_op([a.mul(2), b], a.detach().round(), straight_through)
	check_eq(rounded, [1, 3])
	rounded.square().backward()
	check_eq(a.grad, [4, 12])
	check_eq(b.grad, [20, 60])


func test_a_custom_derivative_of_the_wrong_form_is_one_error():
	var x = Tensor.ones([2]).with_grad()
	Tensor.custom_op([x], Tensor.ones([2]), func(_grad): return [Tensor.ones([3])]).backward()
	expect_error(["[2]", "[3]"])
	Tensor.custom_op([x], Tensor.ones([2]), func(grad): return [grad, grad]).backward()
	expect_error([1, 2])
	check(not x.grad.is_valid())


func test_a_chain_of_200_000_ops_runs_backward():
	var x = Tensor.create([0]).with_grad()
	var end = _chain(x)
	end.backward()
	check_eq([end, x.grad], [[200_000], [1]])


func test_a_chain_of_200_000_ops_is_freed_without_backward():
	var end = _chain(Tensor.create([0]).with_grad())
	var watcher = weakref(end)
	end = null
	check(watcher.get_ref() == null)


func test_a_shared_node_is_walked_once():
	var x = Tensor.create([1]).with_grad()
	var doubled = x
	for _level in 100:
		doubled = doubled.add(doubled)
	doubled.backward()
	check_eq(x.grad, [2.0 ** 100])


func _chain(x):
	for _link in 200_000:
		x = x.add(1)
	return x
