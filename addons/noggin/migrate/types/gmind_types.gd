extends RefCounted
## The types that G-Mind's properties and methods give.

const Api := preload("../gmind_api.gd")
const Program := preload("program.gd")
const Syntax := preload("../syntax/syntax.gd")
const Types := preload("types.gd")

const FACTORIES := ["new", "create", "create_gmind", "from_data"]


static func of_property(gmind_class: String, property: String) -> PackedStringArray:
	if gmind_class == "Sequential" and property == "layers":
		return ["Array", "<>" + Types.ANY_LAYER]
	if gmind_class == "MSELoss" and property in ["y_hat", "y"]:
		return ["Tensor"]
	return []


static func of_call(
	call: Syntax, receiver: PackedStringArray, program: Program
) -> PackedStringArray:
	var method := call.called_name()
	var types := PackedStringArray()
	for type in receiver:
		var native := program.native_base(type.trim_prefix("*"))
		if not Api.is_replaced(native):
			continue
		if type.begins_with("*") and method in FACTORIES:
			types.append(type.substr(1))
			if not Types.is_script(type.substr(1)):
				types += _facts_of_new(native, call.arguments())
		elif method == "subtracting":
			types.append(type)
		elif method in Api.TENSOR_RESULTS.get(native, []) and not program.find_member(type, method):
			types.append("Tensor")
			if native == "Sequential" or native == "Tensor":
				types += Types.starting_with(receiver, "=")
	return types


static func _facts_of_new(gmind_class: String, arguments: Array[Syntax]) -> PackedStringArray:
	if arguments.is_empty():
		return []
	match gmind_class:
		"Dense" when arguments.size() > 1:
			return [_width_given_by(arguments[1])]
		"Sequential":
			return _width_of_layers(arguments[0])
		"Tensor":
			return _facts_of_values(arguments[0])
	return []


static func _width_given_by(count: Syntax) -> String:
	if count.kind == Syntax.Kind.NUMBER:
		return "=" + count.text
	if count.symbol and count.symbol.number >= 0:
		return "=%d" % count.symbol.number
	return Types.UNKNOWN_WIDTH


static func _width_of_layers(layers: Syntax) -> PackedStringArray:
	if layers.kind != Syntax.Kind.ARRAY:
		return [Types.UNKNOWN_WIDTH]
	var widths := PackedStringArray()
	for layer in layers.children:
		var own_widths := Types.starting_with(layer.types, "=")
		if own_widths:
			widths = own_widths
	return widths


static func _facts_of_values(values: Syntax) -> PackedStringArray:
	if "<>Array" in values.types or "<>PackedFloat32Array" in values.types:
		return [Types.NESTED]
	if values.kind == Syntax.Kind.ARRAY and values.children:
		return ["=%d" % values.children.size()]
	return []
