extends "rule.gd"
## A layer's `forward` is now declared Variant, from which `:=` cannot infer a type.

const CARRY_TYPE := [Kind.GROUP, Kind.OPERATOR, Kind.TERNARY]

var _converted: Dictionary[int, bool] = {}


func visit(node: Syntax) -> void:
	if node.kind != Kind.VARIABLE or not node.is_inferred:
		return
	var value := node.children[0]
	if _is_layer_forward(value):
		source.replace_tokens(node.at + 1, value.first - 1, ": PackedFloat32Array =")
		source.close_gap(node.at + 1)
	else:
		_convert_within(value)


func _is_layer_forward(node: Syntax) -> bool:
	return node.called_name() == "forward" and _program.owner_of(node.children[0]) in Api.LAYERS


## Follows the parts of an expression that decide its type.
func _convert_within(node: Syntax) -> void:
	if _is_layer_forward(node):
		if node.get_instance_id() not in _converted:
			_converted[node.get_instance_id()] = true
			source.surround(node, "PackedFloat32Array(", ")")
	elif node.kind in CARRY_TYPE:
		for child in node.children:
			_convert_within(child)
	elif node.kind in [Kind.INDEX, Kind.MEMBER, Kind.CALL]:
		_convert_within(node.children[0])
	elif node.kind == Kind.NAME and node.symbol and node.symbol.role == Symbol.Role.LOOP_VARIABLE:
		var loop: Syntax = instance_from_id(node.symbol.declaration_id)
		if loop.hint == null:
			_convert_within(loop.children[0])
