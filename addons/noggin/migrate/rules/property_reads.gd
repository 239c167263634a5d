extends "rule.gd"
## Keeps code that reads G-Mind's arrays working: `values` was an Array and is now packed and flat.

const PropertyUse := preload("property_use.gd")

const SHARED_METHODS := ["count", "find", "has", "is_empty", "rfind", "size"]
const ARRAY_ONLY_METHODS := [
	"all", "any", "back", "filter", "front", "map", "max", "min", "pick_random", "reduce"
]
const TAKE_PACKED := [
	"Array", "PackedFloat32Array", "len", "print", "prints", "printt", "str", "super"
]
const ELEMENT_TYPES := {"float": "TYPE_FLOAT", "int": "TYPE_INT"}


func visit(node: Syntax) -> void:
	if not PropertyUse.is_property(node):
		return
	var owner := _program.owner_of(node)
	var use := PropertyUse.new(node)
	if owner.is_empty() or use.edit:
		return
	if owner == Program.UNSURE:
		if (
			node.text == "values"
			and node.leads(Kind.MEMBER)
			and node.parent.text in ARRAY_ONLY_METHODS
		):
			_leave_unsure(node, "Tensor", "wrap its `values` in `Array(...)`")
	elif node.text == "values":
		_visit_values(use)
	elif node.text in PropertyUse.MATRICES and use.subscripts.size() == 2:
		_read_one_entry(use)


## Reading the property would copy the whole matrix for each entry.
func _read_one_entry(use: PropertyUse) -> void:
	source.replace_token(use.property.at, "get_" + PropertyUse.MATRICES[use.property.text])
	source.replace_token(use.subscripts[0].at, "(")
	source.replace_token(use.subscripts[0].last, "")
	source.replace_token(use.whole.at, ", ")
	source.replace_token(use.whole.last, ")")


func _visit_values(use: PropertyUse) -> void:
	var values := use.property
	if Types.NESTED in _program.receiver_types(values) or _expects_rows(use):
		source.replace_token(values.at, "to_array()")
	elif use.subscripts:
		if use.whole.leads(Kind.OPERATOR) and use.whole.parent.text == "%":
			source.surround(use.whole, "int(", ")")
	elif not _takes_packed(values):
		var element_type := _declared_element_type(_destination(values))
		source.surround(values, "Array(", ")")
		if element_type:
			source.surround(values, "Array(", ', %s, &"", null)' % element_type)


func _expects_rows(use: PropertyUse) -> bool:
	if use.subscripts.is_empty():
		var loop := use.property.parent
		return use.property.leads(Kind.FOR) and _uses_as_row(loop.children[1], loop.symbol)
	var destination := _destination(use.whole)
	var goes_into_array := destination != null and "Array" in destination.declared
	return use.subscripts.size() > 1 or goes_into_array or _is_used_as_row(use.whole)


func _uses_as_row(node: Syntax, element: Symbol) -> bool:
	if node.kind == Kind.NAME:
		return node.symbol == element and _is_used_as_row(node)
	return "Array" in element.declared or node.children.any(_uses_as_row.bind(element))


func _is_used_as_row(node: Syntax) -> bool:
	return node.leads(Kind.INDEX) or node.leads(Kind.MEMBER) or node.leads(Kind.FOR)


func _takes_packed(values: Syntax) -> bool:
	var above := values.parent
	var destination := _destination(values)
	if destination:
		return "Array" in destination.declared and _declared_element_type(destination).is_empty()
	match above.kind:
		Kind.MEMBER:
			return above.text in SHARED_METHODS
		Kind.CALL:
			return above.called_name() in TAKE_PACKED or _is_native_call(above.children[0])
		Kind.ASSIGN:
			return above.text == "=" and Api.is_replaced(_program.owner_of(above.children[0]))
	return above.kind == Kind.FOR


func _is_native_call(callee: Syntax) -> bool:
	if callee.text in ["new", "create", "initialize"]:
		var receiver := Array(_program.receiver_types(callee))
		return callee.kind == Kind.NAME or receiver.any(_is_replaced_class)
	return Api.is_replaced(_program.owner_of(callee))


## For a symbol declared as `Array[float]` or `Array[int]`, the constant of that type, else "".
func _declared_element_type(symbol: Symbol) -> String:
	var declaration: Syntax = instance_from_id(symbol.declaration_id) if symbol else null
	if declaration == null or declaration.hint == null or declaration.hint.kind != Kind.INDEX:
		return ""
	return ELEMENT_TYPES.get(declaration.hint.children[1].text, "")


static func _is_replaced_class(type: String) -> bool:
	return Api.is_replaced(type.trim_prefix("*"))
