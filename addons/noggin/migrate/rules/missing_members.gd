extends "rule.gd"
## Members that G-Mind's scripts had and the native classes lack.


func visit(node: Syntax) -> void:
	if node.kind != Kind.MEMBER and node.kind != Kind.NAME or node.symbol:
		return
	if node.text == "utl" and _program.owner_of(node) == "MinMaxScaler":
		_visit_utils(node)
	elif (
		node.text == "Modes" and node.leads(Kind.MEMBER) and node.parent.text not in ["MAX", "MIN"]
	):
		if _is_of_class(node, "ReduceLROnPlateau"):
			_leave(node, "`Modes` is a native enum now, not a Dictionary. It has only MAX and MIN.")
	elif node.is_member("get_script") and Array(node.children[0].types).any(_was_script):
		_leave(node, "G-Mind's classes have no script now. Use `get_class()` or `is`.")
	else:
		_check_added_member(node)


func _visit_utils(property: Syntax) -> void:
	var is_checked := property.parent.kind in [Kind.ASSIGN, Kind.OPERATOR]
	if is_checked and property.parent.children[0] == property:
		return
	if "Utils" in _program.globals and not property.has_calls():
		source.replace(property, "Utils.new()")
	else:
		_leave(property, "A scaler's `utl` is null until it is set. Make a Utils of your own.")


func _check_added_member(node: Syntax) -> void:
	for type in _program.receiver_types(node):
		var native := _program.native_base(type.trim_prefix("*"))
		if node.text in _program.replaced_members.get(native, []):
			if not Api.is_native_member(native, node.text) and node.text != "_init":
				var message := "`%s` was in this project's %s script, but Noggin's class lacks it."
				_leave(node, message % [node.text, native] + " Copy it from the backup.")
				return


func _is_of_class(node: Syntax, gmind_class: String) -> bool:
	var receiver := _program.receiver_types(node)
	return _program.may_be(receiver + Types.instances_of(receiver), gmind_class)


static func _was_script(type: String) -> bool:
	return type == Types.ANY_LAYER or type in Api.TELLTALES
