extends RefCounted
## Reads the numbers recorded from G-Mind and builds the networks that they describe.

const FOLDER := "res://fixtures/gmind/goldens"


static func cases(name: String) -> Array:
	return JSON.parse_string(FileAccess.get_file_as_string(FOLDER.path_join(name + ".json"))).cases


static func untagged(name: String) -> Array:
	return cases(name).filter(func(case): return case.bug == null)


static func tagged(name: String, bug: String) -> Array:
	return cases(name).filter(func(case): return case.bug == bug)


static func layer(description: Dictionary) -> Resource:
	match description.type:
		"Dense":
			return Dense.create_gmind(
				int(description["in"]), int(description.out), int(description.seed)
			)
		"LeakyRelu":
			return LeakyRelu.create(description.negative_slope)
	return Sigmoid.new()


static func network(case: Dictionary) -> Sequential:
	return Sequential.create(case.layers.map(func(description): return layer(description)))


## The named properties of each Dense, laid out as in the goldens.
static func of_dense_layers(net: Sequential, properties: Array) -> Array:
	var found := []
	for entry in net.layers:
		if entry is Dense:
			found.append({})
			for property in properties:
				found[-1][property] = entry.get(property)
	return found


static func runs(net: Sequential, recorded: Array) -> Array:
	return recorded.map(
		func(run): return {"x": run.x, "output": net.forward(Tensor.create(run.x)).values}
	)


## Runs one sample forward and backward, and returns its loss.
static func learn(net: Sequential, sample: Dictionary, batch_size: float) -> float:
	var loss := MSELoss.new().forward(net.forward(Tensor.create(sample.x)), Tensor.create(sample.y))
	loss.backward(batch_size)
	return loss.values[0]


## A number, or every number in nested lists and dictionaries, times `factor`.
static func scaled(value: Variant, factor: float) -> Variant:
	if value is Array:
		return value.map(func(item): return scaled(item, factor))
	if value is Dictionary:
		var result := {}
		for key in value:
			result[key] = scaled(value[key], factor)
		return result
	return value * factor
