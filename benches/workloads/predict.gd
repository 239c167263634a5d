extends "res://workloads/workload.gd"
## `predict` for one row, `predict_batch` for more.

var _values: PackedFloat32Array
var _rows: int
var _result: PackedFloat32Array


func prepare(job: Dictionary) -> void:
	super(job)
	_values = inputs.values
	_rows = inputs.size()


func run(calls: int) -> void:
	if _rows == 1:
		for _call: int in calls:
			_result = model.predict(_values)
	else:
		for _call: int in calls:
			_result = model.predict_batch(_values, _rows)


func output() -> PackedFloat32Array:
	return _result
