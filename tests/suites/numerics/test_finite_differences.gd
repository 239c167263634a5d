extends "res://support/suite.gd"
## Every derivative against central differences, on the expressions of `reference/table.py`.

const ReferenceCase := preload("res://support/reference_case.gd")


func test_ops_and_losses():
	for group in [
		"elementwise",
		"softmax",
		"arithmetic",
		"comparisons",
		"reductions",
		"products",
		"shapes",
		"losses",
	]:
		for case in ReferenceCase.all_in(group):
			for input in case.inputs:
				if case.inputs[input].requires_grad:
					case.inputs[input] = (
						case.inputs[input].detach().cast(Tensor.FLOAT64).with_grad()
					)
			_check_case(case, 1e-6, 1e-6)


# Weights are 32-bit, so the step must be large and the tolerance loose.
func test_layers():
	for case in ReferenceCase.all_in("layers"):
		_check_case(case, 5e-3, 1e-2)


func _check_case(case, step: float, tolerance: float) -> void:
	if not case.record.has("gradients"):
		return
	var evaluate: Callable = case.evaluator()
	var objective = func():
		return ReferenceCase.weighted(evaluate.call().cast(Tensor.FLOAT64)).sum()
	objective.call().backward()
	var leaves = case.leaves()
	for leaf in case.record.gradients:
		var analytic = leaves[leaf].grad.to_packedfloat64array()
		var numeric = _central_differences(objective, leaves[leaf], step)
		check_close(analytic, numeric, tolerance, "%s gradient of %s" % [case.title, leaf])


func _central_differences(objective: Callable, leaf, step: float) -> Array:
	var original = leaf.to_packedfloat64array()
	var slopes = []
	for index in original.size():
		var ends = []
		for offset in [step, -step]:
			var moved = original.duplicate()
			moved[index] += offset
			_assign(leaf, moved)
			ends.append(objective.call().item())
		slopes.append((ends[0] - ends[1]) / (2 * step))
	_assign(leaf, original)
	return slopes


func _assign(leaf, values: PackedFloat64Array) -> void:
	leaf.assign(Tensor.from_packed(values, leaf.shape).cast(leaf.dtype))
