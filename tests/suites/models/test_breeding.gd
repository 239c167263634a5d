extends "res://support/suite.gd"

const SampleModels := preload("res://support/sample_models.gd")


func test_a_clone_has_its_own_weights():
	for sample in SampleModels.all().values():
		var before = sample.model.predict(sample.input)
		var clone = sample.model.clone()
		check_eq(clone.predict(sample.input), before)
		for parameter in clone.parameters():
			parameter.assign(parameter.zeros_like())
		check(clone.predict(sample.input) != before)
		check_eq(sample.model.predict(sample.input), before)


func test_mutation_has_its_size_and_probability():
	Noggin.seed(1)
	var parent = _filled(1)
	var changes = Tensor.create(parent.mutated(0.5).get_flat_parameters()).sub(1)
	check_close([changes.mean().item(), changes.std().item()], [0, 0.5], 0.02)
	check_close(_share_of(1, parent.mutated(0.5, 0.25)), 0.75, 0.02)
	check_eq(_share_of(1, parent), 1)


func test_a_child_takes_each_weight_from_a_parent():
	Noggin.seed(1)
	var child = _filled(1).crossed(_filled(2))
	check_close(_share_of(1, child) + _share_of(2, child), 1)
	check_close(_share_of(1, child), 0.5, 0.2)


func test_models_of_different_shapes_do_not_cross():
	expect_invalid(Sequential.mlp([2, 3]).crossed(Sequential.mlp([2, 4])), ["crossed"])


func _filled(value: float):
	var model = Sequential.mlp([99, 100])
	model.set_flat_parameters(Tensor.full([10_000], value).values)
	return model


func _share_of(value: float, model) -> float:
	return model.get_flat_parameters().count(value) / 10_000.0
