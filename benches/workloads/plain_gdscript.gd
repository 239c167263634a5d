extends "res://workloads/workload.gd"
## Forward passes of a ReLU network without Noggin: typed GDScript on flat packed arrays.

var _weights: Array[PackedFloat32Array] = []
var _biases: Array[PackedFloat32Array] = []
var _rows: Array[PackedFloat32Array] = []
var _result: PackedFloat32Array


func prepare(job: Dictionary) -> void:
	super(job)
	var parameters := model.parameters()
	for index: int in range(0, parameters.size(), 2):
		_weights.append(parameters[index].values)
		_biases.append(parameters[index + 1].values)
	for row: int in inputs.size():
		_rows.append(inputs.slice(0, row, row + 1).values)


func run(calls: int) -> void:
	for _call: int in calls:
		_result.clear()
		for row: PackedFloat32Array in _rows:
			_result.append_array(_forward(row))


func output() -> PackedFloat32Array:
	return _result


func _forward(x: PackedFloat32Array) -> PackedFloat32Array:
	for layer: int in _weights.size():
		var weights := _weights[layer]
		var y := _biases[layer].duplicate()
		var is_hidden := layer < _weights.size() - 1
		var next_weight := 0
		for unit: int in y.size():
			var sum := y[unit]
			for value: float in x:
				sum += weights[next_weight] * value
				next_weight += 1
			y[unit] = maxf(sum, 0.0) if is_hidden else sum
		x = y
	return x
