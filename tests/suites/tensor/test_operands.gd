extends "res://support/suite.gd"
## Which objects count as a Tensor where one is passed.


class Labelled:
	extends Tensor
	var label := "mine"


func test_a_script_that_extends_tensor_is_one():
	var own = Labelled.new()
	own.values = PackedFloat32Array([1, 2])
	check_eq(Tensor.ones([2]).add(own), [2, 3])
	check_eq(Relu.new().forward(own), [1, 2])
	check_eq(MSELoss.new().forward(own, Tensor.zeros([2])).item(), 2.5)


func test_other_objects_are_named_in_the_error():
	var freed = Node.new()
	freed.free()
	for pair in [[Relu.new(), "Relu"], [RefCounted.new(), "RefCounted"], [freed, "freed"]]:
		expect_invalid(Tensor.ones([2]).add(pair[0]), [pair[1], "Tensor"])
		expect_invalid(Relu.new().forward(pair[0]), [pair[1], "Tensor"])


func test_a_result_keeps_its_layer_and_loss_alive_and_then_frees_them():
	var loss = MSELoss.new().forward(Relu.new().forward(Tensor.ones([2])), Tensor.zeros([2]))
	var watchers = loss.grad_funcs.map(weakref)
	check_eq(watchers.map(func(watcher): return watcher.get_ref().get_class()), ["Relu", "MSELoss"])
	loss = null
	check(watchers.all(func(watcher): return watcher.get_ref() == null))
