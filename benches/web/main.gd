extends Node
## Gives the page network M as an ONNX file, and a function that times `predict` on it.

const SIZES: Array[int] = [64, 256, 256, 16]

var _model := Sequential.mlp(SIZES)
var _window := JavaScriptBridge.get_interface("window")
var _callback := JavaScriptBridge.create_callback(_run)


func _ready() -> void:
	_model.save_model("user://m.onnx")
	_window.set("onnx", Marshalls.raw_to_base64(FileAccess.get_file_as_bytes("user://m.onnx")))
	_window.set("noggin", _callback)


## Takes the rows and the number of calls.
func _run(arguments: Array) -> void:
	var rows: int = arguments[0]
	var calls: int = arguments[1]
	var inputs := Tensor.arange(0, rows * SIZES[0]).sin().values
	var outputs := PackedFloat32Array()
	var start := Time.get_ticks_usec()
	for _call: int in calls:
		outputs = _model.predict(inputs) if rows == 1 else _model.predict_batch(inputs, rows)
	_window.set("measured", JSON.stringify([Time.get_ticks_usec() - start, Array(outputs)]))
