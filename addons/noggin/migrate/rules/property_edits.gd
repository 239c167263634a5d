extends "rule.gd"
## A native property hands out a copy, so an edit in place would be lost or refused.

const PropertyUse := preload("property_use.gd")

## By property and Array method: the native method, and an argument to put in front.
const NATIVE_METHODS := {
	"layers":
	{
		"append": ["add_layer", ""],
		"push_back": ["add_layer", ""],
		"push_front": ["insert_layer", "0, "],
		"insert": ["insert_layer", ""],
		"set": ["set_layer", ""],
		"remove_at": ["remove_layer", ""],
		"pop_at": ["remove_layer", ""],
		"pop_back": ["remove_layer", "-1"],
		"pop_front": ["remove_layer", "0"],
	},
	"values": {"append": ["append", ""], "push_back": ["append", ""], "set": ["set_at", ""]},
	"grad_funcs":
	{
		"append": ["add_grad_func", ""],
		"push_back": ["add_grad_func", ""],
		"clear": ["clear_grad_funcs", ""],
	},
}
const PACKED := ["biases", "gradients_b", "inputs", "outputs"]
const SIZE_KEEPING := ["assign", "fill", "reverse", "set", "shuffle", "sort", "sort_custom"]
const COPY_ADVICE := "edit a `duplicate()` of `%s` and assign that back"


func visit(node: Syntax) -> void:
	if node.kind != Kind.ASSIGN and node.kind != Kind.CALL:
		return
	var property := PropertyUse.property_under(node)
	if property == null:
		return
	var use := PropertyUse.new(property)
	var owner := _program.owner_of(property)
	if use.edit != node or owner.is_empty() or _works_as_it_is(use):
		return
	if owner == Program.UNSURE:
		_leave_unsure(property, PropertyUse.PROPERTIES[property.text], COPY_ADVICE % property.text)
	elif node.kind == Kind.ASSIGN:
		_visit_assignment(use)
	elif owner == "Dense" and property.text in PACKED:
		_note(
			node,
			(
				"This edit is lost, as it was in G-Mind. To keep it, %s."
				% (COPY_ADVICE % property.text)
			)
		)
	else:
		_visit_call(use)


func _works_as_it_is(use: PropertyUse) -> bool:
	if use.edit.kind != Kind.ASSIGN:
		return false
	var depth := use.subscripts.size()
	match use.property.text:
		"values" when depth == 0:
			return (
				use.edit.text == "=" or use.edit.children[1].called_name() == "PackedFloat32Array"
			)
		"values":
			return depth == 1 and not _is_nested(use)
		"layers", "grad_funcs":
			return depth != 1
	return depth == 0 or use.property.text in PACKED


func _is_nested(use: PropertyUse) -> bool:
	return Types.NESTED in _program.receiver_types(use.property)


func _visit_assignment(use: PropertyUse) -> void:
	var name := use.property.text
	var depth := use.subscripts.size()
	var is_plain := use.edit.text == "="
	if depth == 0:
		source.surround(use.edit.children[1], "PackedFloat32Array(", ")")
	elif name == "layers" and is_plain:
		_assign_through(use, "set_layer")
	elif name == "values" and depth > 1 and is_plain:
		_assign_through(use, "set_at", "[", "]")
	elif name in PropertyUse.MATRICES and depth == 2 and (is_plain or not use.whole.has_calls()):
		if not is_plain:
			_spell_out_operator(use)
		_assign_through(use, "set_" + PropertyUse.MATRICES[name])
	else:
		_edit_a_copy(use)


## Turns `a.b[i][j] = x` into `a.method(i, j, x)`, token by token so that comments stay.
func _assign_through(use: PropertyUse, method: String, opener := "", closer := "") -> void:
	source.replace_token(use.property.at, method)
	for subscript in use.subscripts:
		source.replace_token(subscript.at, "(" + opener if subscript == use.subscripts[0] else ", ")
		source.replace_token(subscript.last, closer if subscript == use.whole else "")
	source.close_gap(use.edit.at)
	source.replace_token(use.edit.at, ",")
	source.append_to(use.edit.last, ")")


func _spell_out_operator(use: PropertyUse) -> void:
	var indices := PackedStringArray()
	for subscript in use.subscripts:
		indices.append(source.code_of(subscript.children[1]))
	var getter: String = _receiver_code(use) + "get_" + PropertyUse.MATRICES[use.property.text]
	var value := use.edit.children[1]
	if value.kind in [Kind.OPERATOR, Kind.TERNARY, Kind.CAST]:
		source.surround(value, "(", ")")
	var operator := use.edit.text.trim_suffix("=")
	source.surround(value, "%s(%s) %s " % [getter, ", ".join(indices), operator], "")


func _visit_call(use: PropertyUse) -> void:
	var name := use.property.text
	var callee := use.edit.children[0]
	var methods: Dictionary = NATIVE_METHODS.get(name, {}) if use.subscripts.is_empty() else {}
	if callee.text in methods:
		source.replace_tokens(use.property.at, callee.at, methods[callee.text][0])
		source.append_to(use.edit.at, methods[callee.text][1])
	elif methods and callee.text == "clear":
		source.replace_tokens(use.property.at, use.edit.last, name + " = []")
	elif name in PropertyUse.MATRICES and callee.text not in SIZE_KEEPING:
		_leave(callee, "`%s` cannot change size. Make a layer with `Dense.from_data`." % name)
	else:
		_edit_a_copy(use)


## Turns `a.b.edit()` into `var copy = a.b; copy.edit(); a.b = copy`.
func _edit_a_copy(use: PropertyUse) -> void:
	var name := use.property.text
	var statement := use.edit if use.edit.is_statement() else use.edit.parent
	var is_simple := statement == use.edit or statement.kind in [Kind.VARIABLE, Kind.ASSIGN]
	if not is_simple or statement.enclosing([Kind.FUNCTION, Kind.LAMBDA]) == null:
		_leave(use.property, "This edit would be lost: %s." % (COPY_ADVICE % name))
		return
	var receiver := _receiver_code(use)
	var setup := ""
	if use.property.has_calls():
		var holder := source.fresh_name("edited_object")
		setup = "var %s: Variant = %s; " % [holder, receiver.trim_suffix(".")]
		receiver = holder + "."
	var copy := source.fresh_name("edited_" + name)
	var type := "PackedFloat32Array" if _stays_packed(use) else "Array"
	setup += "var %s: %s = %s; " % [copy, type, _copy_code(use, receiver)]
	source.replace(use.property, copy)
	source.surround(statement, setup, "; %s%s = %s" % [receiver, name, copy])


## A packed array grows by zeros, where an Array would grow by nulls, which no tensor can hold.
func _stays_packed(use: PropertyUse) -> bool:
	if use.property.text == "values" and use.subscripts.is_empty() and not _is_nested(use):
		return use.edit.called_name() == "resize"
	return use.property.text in PACKED


func _copy_code(use: PropertyUse, receiver: String) -> String:
	var name := use.property.text
	if name != "values":
		return "%s%s.duplicate()" % [receiver, name]
	if _is_nested(use) or not use.subscripts.is_empty():
		return receiver + "to_array().duplicate(true)"
	return "%s(%svalues)" % ["PackedFloat32Array" if _stays_packed(use) else "Array", receiver]


## What comes before the property's name, with the dot.
func _receiver_code(use: PropertyUse) -> String:
	return source.code_of(use.property.children[0]) + "." if use.property.children else ""
