extends "rule.gd"
## G-Mind shared its arrays with the caller. Finds code that counts on that.

const PropertyUse := preload("property_use.gd")

const LIVE_PROPERTIES := ["values", "grad_funcs", "layers", "weights", "gradients_w"]
const KEEPERS := {"Tensor": "values", "Sequential": "layers"}


func visit(node: Syntax) -> void:
	if node.text in LIVE_PROPERTIES and PropertyUse.is_property(node):
		var owner := _program.owner_of(node)
		if owner and node.leads(Kind.ASSIGN):
			if owner != Program.UNSURE:
				_check_given_array(node.parent.children[1], node.text)
		elif owner:
			_check_alias(PropertyUse.new(node), owner)
	elif node.called_name() in ["new", "create"] and node.children.size() > 1:
		for type in Types.instances_of(_program.receiver_types(node.children[0])):
			if type in KEEPERS:
				_check_given_array(node.children[1], KEEPERS[type])


func _check_alias(use: PropertyUse, owner: String) -> void:
	var name := use.property.text
	var is_matrix := name in PropertyUse.MATRICES
	if use.edit or use.subscripts.size() > int(is_matrix):
		return
	var value := use.whole.parent if use.whole.parent.called_name() == "Array" else use.whole
	var alias := _destination(value)
	if is_matrix and value.leads(Kind.FOR):
		alias = value.parent.symbol
	if alias == null or not (alias.is_edited() or _is_outdated(alias, use.property)):
		return
	if owner == Program.UNSURE:
		var advice := "edits of `%s` no longer reach its `%s`" % [alias.name, name]
		_leave_unsure(use.property, PropertyUse.PROPERTIES[name], advice)
	elif alias.stored_in != name:
		var message := "`%s` was an alias of `%s` and is now a copy, so edits of one miss the other."
		_leave(
			use.property, message % [alias.name, name] + " Edit a `duplicate()` and assign it back."
		)
	elif name != "values":
		source.surround(use.whole, "", ".duplicate()")


## Whether the tensor grows or shrinks after a local variable has taken its values.
func _is_outdated(alias: Symbol, property: Syntax) -> bool:
	var tensor: Symbol = property.children[0].symbol if property.children else null
	if tensor == null or tensor.role != Symbol.Role.LOCAL or alias.role != Symbol.Role.LOCAL:
		return false
	return tensor.last_edit > property.at


func _check_given_array(array: Syntax, property: String) -> void:
	var symbol := array.symbol
	if symbol == null or not symbol.is_edited() or symbol.declared.begins_with("Packed"):
		return
	var keeper := _destination(array.parent) if array.parent.kind == Kind.CALL else null
	var outlives_call := keeper != null and keeper.role == Symbol.Role.FIELD
	var is_edited_later := symbol.last_edit > array.at or array.enclosing([Kind.FUNCTION]) == null
	if is_edited_later and (outlives_call or symbol.role != Symbol.Role.FIELD):
		var message := "`%s` is copied here, so its later edits no longer reach `%s`."
		_leave(
			array,
			message % [symbol.name, property] + " If they should, assign it again after them."
		)
