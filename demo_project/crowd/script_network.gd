extends RefCounted
## A copy of a network of Dense layers with ReLU between them, run in typed GDScript.

var _weights: Array[PackedFloat32Array] = []
var _biases: Array[PackedFloat32Array] = []


func _init(model: Sequential) -> void:
	var parameters := model.parameters()
	for index: int in range(0, parameters.size(), 2):
		_weights.append(parameters[index].values)
		_biases.append(parameters[index + 1].values)


## Does what `Sequential.predict_batch` does.
func predict_batch(inputs: PackedFloat32Array, rows: int) -> PackedFloat32Array:
	var outputs := PackedFloat32Array()
	@warning_ignore("integer_division")
	var width := inputs.size() / rows
	for row: int in rows:
		var values := inputs.slice(row * width, (row + 1) * width)
		for layer: int in _weights.size():
			values = _apply(layer, values)
		outputs.append_array(values)
	return outputs


func _apply(layer: int, inputs: PackedFloat32Array) -> PackedFloat32Array:
	var weights := _weights[layer]
	var outputs := _biases[layer].duplicate()
	var lowest := -INF if layer == _weights.size() - 1 else 0.0
	var index := 0
	for unit: int in outputs.size():
		var sum := outputs[unit]
		for input: float in inputs:
			sum += weights[index] * input
			index += 1
		outputs[unit] = maxf(sum, lowest)
	return outputs
