extends "res://support/suite.gd"
## The steps themselves are compared with PyTorch's in `numerics/`.

const KINDS := ["SGD", "Adam", "AdamW", "RMSProp"]


func test_the_defaults_are_those_of_pytorch():
	var parameters = [Tensor.ones([1]).with_grad()]
	var adam = {"learning_rate": 0.001, "beta1": 0.9, "beta2": 0.999, "eps": 1e-8, "amsgrad": false}
	var sgd = {"momentum": 0, "dampening": 0, "nesterov": false, "weight_decay": 0}
	var rms_prop = {"learning_rate": 0.01, "alpha": 0.99, "eps": 1e-8, "centered": false}
	for pair in [
		[SGD.create(parameters, 0.1), sgd],
		[Adam.create(parameters), adam.merged({"weight_decay": 0})],
		[AdamW.create(parameters), adam.merged({"weight_decay": 0.01})],
		[RMSProp.create(parameters), rms_prop],
	]:
		for property in pair[1]:
			check_close(pair[0].get(property), pair[1][property], 1e-12, property)


func test_the_learning_rate_can_change_between_steps():
	var x = Tensor.create([1]).with_grad()
	var optimizer = SGD.create([x], 0.25)
	_descend(optimizer, x)
	optimizer.learning_rate = 0.125
	_descend(optimizer, x)
	check_eq(x, [0.375])


func test_frozen_and_unused_tensors_are_skipped():
	for kind in KINDS:
		var tensors = range(3).map(func(_index): return Tensor.ones([2]).with_grad())
		var optimizer = _create(kind, tensors)
		optimizer.weight_decay = 0.5
		tensors[0].mul(tensors[1]).backward()
		tensors[1].requires_grad = false
		optimizer.step()
		check(tensors[0].lt(1).all(), kind)
		check_eq(tensors.slice(1), [[1, 1], [1, 1]], kind)


func test_a_gradient_that_is_not_finite_moves_nothing():
	for kind in KINDS:
		for poison in [NAN, INF]:
			var healthy = Tensor.ones([40]).with_grad()
			var poisoned = Tensor.ones([40]).with_grad()
			var factors = Tensor.ones([40])
			factors.set_at([39], poison)
			var optimizer = _create(kind, [healthy, poisoned])
			healthy.add(poisoned.mul(factors)).backward()
			optimizer.step()
			expect_error(["step"])
			check(healthy.eq(1).all() and poisoned.eq(1).all(), kind)

			var fresh = Tensor.ones([40]).with_grad()
			_descend(_create(kind, [fresh]), fresh)
			_descend(optimizer, healthy)
			check_eq(healthy, fresh, kind + " kept a trace of the refused step")


func test_a_state_dict_resumes_exactly():
	for kind in KINDS:
		var x = Tensor.create([1, -2, 3]).with_grad()
		var optimizer = _create(kind, [x])
		for _step in 3:
			_descend(optimizer, x)
		var copy = x.detach().with_grad()
		var resumed = _create(kind, [copy])
		check_eq(resumed.load_state_dict(optimizer.state_dict()), OK)
		for _step in 3:
			_descend(optimizer, x)
			_descend(resumed, copy)
		check_eq(copy, x, kind)


func test_a_state_of_other_shapes_is_refused():
	var x = Tensor.ones([3]).with_grad()
	var optimizer = Adam.create([x])
	_descend(optimizer, x)
	check(Adam.create([Tensor.ones([4]).with_grad()]).load_state_dict(optimizer.state_dict()) != OK)
	expect_error(["load_state_dict", "[3]", "[4]"])


func test_impossible_settings():
	expect_invalid(Adam.create([Tensor.ones([1]).with_grad(), "bias"]), ["create", "String"])
	expect_invalid(SGD.create([Tensor.ones([1]).with_grad()], -0.5), ["create", -0.5])


func _create(kind: String, parameters: Array):
	var arguments = [parameters, 0.1, 0.9] if kind == "SGD" else [parameters, 0.1]
	return ClassDB.instantiate(kind).callv("create", arguments)


func _descend(optimizer, x) -> void:
	optimizer.zero_grad()
	x.square().backward()
	optimizer.step()
