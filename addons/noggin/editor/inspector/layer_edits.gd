@tool
extends RefCounted
## Edits to a list of layers. Each returns a new list and changes no layer of the old one, which
## is therefore all that undo needs to bring the weights back.

## The layers that can be added, by family.
const FAMILIES := {
	"Weights": ["Dense", "Conv2D", "GRU", "LSTM", "Embedding"],
	"Activations": ["Relu", "LeakyRelu", "Tanh", "Sigmoid", "Elu", "Gelu", "Silu", "Softmax"],
	"Shape": ["Flatten", "Reshape", "MaxPool2D"],
	"Regularizers": ["Dropout", "LayerNorm"],
}
## The setting that must match what a layer is given, and the axis that it must match.
const INPUTS := {
	"Dense": ["in_features", -1],
	"GRU": ["in_features", -1],
	"LSTM": ["in_features", -1],
	"LayerNorm": ["features", -1],
	"Conv2D": ["in_channels", 0],
}
## The setting that says how much a layer gives.
const OUTPUTS := {
	"Dense": "out_features", "GRU": "hidden", "LSTM": "hidden", "Conv2D": "out_channels"
}
const USUAL_WIDTH := 16

var _outline: Callable


func _init(outline: Callable) -> void:
	_outline = outline


## The names of a built-in layer's settings.
static func settings_of(layer: Object) -> PackedStringArray:
	var names := PackedStringArray()
	if layer.has_method("get_stored_layer"):
		for property in ClassDB.class_get_property_list(layer.get_class(), true):
			if property.usage & PROPERTY_USAGE_EDITOR:
				names.append(property.name)
	return names


## The new layer gives as much as it is given, so that those after it still fit.
func with_new(layers: Array, index: int, type: String) -> Array:
	var layer: Resource = ClassDB.instantiate(type)
	if type in INPUTS:
		var width := _width_before(layers, index, INPUTS[type][1])
		for setting: String in [INPUTS[type][0], OUTPUTS.get(type, INPUTS[type][0])]:
			layer.set(setting, width if width > 0 else USUAL_WIDTH)
	var edited := layers.duplicate()
	edited.insert(index, layer)
	return edited


func without(layers: Array, index: int) -> Array:
	return layers.slice(0, index) + layers.slice(index + 1)


## Resizes nothing, since a layer on its way past others would cost them their weights.
func with_moved(layers: Array, from: int, to: int) -> Array:
	var edited := without(layers, from)
	edited.insert(to, layers[from])
	return edited


## Later layers that fitted before are resized to go on fitting.
func with_setting(layers: Array, index: int, setting: String, value: Variant) -> Array:
	var before: Array = _section(layers).rows
	var edited := _with_copy(layers, index, setting, value)
	var after: Array = _section(edited).rows
	for later in range(index + 1, layers.size()):
		if after[later].misfit and not before[later].misfit and can_fit(edited, later):
			edited = with_fitted(edited, later)
			after = _section(edited).rows
	return edited


## Whether resizing the layer would change what it takes to what it is given.
func can_fit(layers: Array, index: int) -> bool:
	var layer: Object = layers[index]
	if layer.get_class() not in INPUTS or layer.get_script():
		return false
	var input: Array = INPUTS[layer.get_class()]
	var width := _width_before(layers, index, input[1])
	return width > 0 and width != layer.get(input[0])


func with_fitted(layers: Array, index: int) -> Array:
	var input: Array = INPUTS[layers[index].get_class()]
	return _with_copy(layers, index, input[0], _width_before(layers, index, input[1]))


func _with_copy(layers: Array, index: int, setting: String, value: Variant) -> Array:
	var copy: Resource = layers[index].duplicate()
	copy.set(setting, value)
	var edited := layers.duplicate()
	edited[index] = copy
	return edited


func _section(layers: Array) -> Dictionary:
	return _outline.call(Sequential.create(layers))[0]


## One size of what reaches the layer at `index`, or -1. Only an image has an axis 0 to speak of.
func _width_before(layers: Array, index: int, axis: int) -> int:
	var section := _section(layers)
	var shape: PackedInt64Array = section.rows[index - 1].output if index > 0 else section.input
	return -1 if shape.is_empty() or (axis == 0 and shape.size() != 3) else shape[axis]
