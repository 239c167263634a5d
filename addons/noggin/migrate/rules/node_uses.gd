extends "rule.gd"
## G-Mind's Sequential was a Node. Noggin's is a Resource, which frees itself.

const RELEASES := ["free", "queue_free"]
const TAKE_NODES := ["add_child", "add_sibling", "move_child", "remove_child"]
const NODE_CALLBACKS := [
	"_ready",
	"_process",
	"_physics_process",
	"_enter_tree",
	"_exit_tree",
	"_input",
	"_unhandled_input"
]
const EXPLANATION := "A Sequential is a Resource now, not a Node: "


func visit(node: Syntax) -> void:
	match node.kind:
		Kind.CALL:
			_visit_call(node)
		Kind.MEMBER, Kind.NAME when node.symbol == null:
			if _is_sequential(_program.receiver_types(node)) and _is_node_member(node.text):
				_leave(node, EXPLANATION + "it has no `%s`." % node.text)
		Kind.FUNCTION when node.text in NODE_CALLBACKS:
			if _own_native_class(node) == "Sequential":
				_leave(node, EXPLANATION + "`%s` is never called." % node.text)
		Kind.NODE_PATH when _own_native_class(node) == "Sequential":
			_leave(node, EXPLANATION + "it has no children.")
	if node.types and node.parent and node.kind != Kind.GROUP:
		_check_destination(node)


func _is_sequential(types: PackedStringArray) -> bool:
	return _program.may_be(types, "Sequential")


func _is_node_member(name: String) -> bool:
	if name in RELEASES or Api.engine_class_has("Resource", name):
		return false
	return Api.engine_class_has("Node", name)


func _visit_call(call: Syntax) -> void:
	var callee := call.children[0]
	var argument: Syntax = call.children[1] if call.children.size() > 1 else null
	if callee.text in RELEASES and argument == null:
		_visit_release(call, callee, callee.text == "free")
	elif callee.text == "call_deferred":
		_visit_deferred_call(call, argument)
	elif callee.text in TAKE_NODES and argument and _is_sequential(argument.types):
		_leave_adoption(call)


func _visit_deferred_call(call: Syntax, argument: Syntax) -> void:
	var callee := call.children[0]
	var is_by_name := argument != null and argument.kind == Kind.STRING
	var method: Syntax = (
		argument if is_by_name else callee.children.front() if callee.children else null
	)
	if method == null:
		return
	if method.text in RELEASES:
		var receiver := _program.receiver_types(callee if is_by_name else method)
		if _is_sequential(receiver) and call.is_statement() and not callee.has_calls():
			source.replace(call, "pass")
	elif method.text in TAKE_NODES and _is_sequential(call.children[-1].types):
		_leave_adoption(call)


func _leave_adoption(call: Syntax) -> void:
	_leave(call, EXPLANATION + "keep it in a variable and delete this call. It frees itself.")


func _visit_release(call: Syntax, callee: Syntax, is_immediate: bool) -> void:
	var owner := _program.owner_of(callee)
	if owner == Program.UNSURE:
		# Nearly every `queue_free` of an unknown receiver is an ordinary node's.
		if (
			_is_sequential(_program.receiver_types(callee))
			or (is_immediate and _program.uses("Sequential"))
		):
			_leave_unsure(callee, "Sequential", "delete this `%s()`" % callee.text)
	elif owner == "Sequential" and not call.is_statement():
		_leave(callee, EXPLANATION + "delete this call. It frees itself.")
	elif owner == "Sequential":
		var receiver: Syntax = callee.children.front() if callee.children else null
		if receiver and receiver.has_calls():
			source.replace_tokens(receiver.last + 1, call.last, "")
		elif receiver and is_immediate and _can_be_emptied(receiver):
			# A freed object equalled null, and later code may test for that.
			source.replace_tokens(receiver.last + 1, call.last, " = null")
		else:
			source.replace(call, "pass")


func _can_be_emptied(receiver: Syntax) -> bool:
	var symbol := receiver.symbol
	if symbol == null or symbol.has_accessors or symbol.is_constant:
		return false
	var is_captured := receiver.enclosing([Kind.LAMBDA]) != null
	return (
		symbol.role == Symbol.Role.FIELD or (symbol.role == Symbol.Role.LOCAL and not is_captured)
	)


func _check_destination(value: Syntax) -> void:
	var destination := _destination(value)
	var wanted := destination.declared if destination else ""
	if value.leads(Kind.CAST):
		wanted = _program.resolve(value.parent.hint, value.class_id)
	if wanted == "Node" and _is_sequential(value.types):
		_leave(value, EXPLANATION + "it does not fit the type Node here.")
	elif "Node" in value.types and _program.native_base(wanted) == "Sequential":
		if value.kind == Kind.NODE_PATH or value.kind == Kind.CALL:
			_leave(value, EXPLANATION + "create it in code and keep it in a variable.")
