extends "rule.gd"
## `backward` now frees its graph. Asks it not to where the graph seems to be used again.

## The current function's `backward` calls since a network last ran.
var _since_forward: Array[Syntax] = []
## The current function's latest `backward` on each variable since that was assigned.
var _by_variable: Dictionary[Symbol, Syntax] = {}
var _kept: Dictionary[int, bool] = {}


func visit(node: Syntax) -> void:
	if node.kind == Kind.FUNCTION:
		_since_forward.clear()
		_by_variable.clear()
	elif node.kind == Kind.ASSIGN and node.children[0].symbol:
		_by_variable.erase(node.children[0].symbol)
	elif node.kind == Kind.CALL:
		var callee := node.children[0]
		if callee.is_member("backward") and _program.owner_of(callee):
			_visit_backward(node)
		elif callee.symbol or (callee.text == "forward" and node.arguments().size() == 1):
			_since_forward.clear()


func _visit_backward(call: Syntax) -> void:
	for earlier in _since_forward:
		_keep_graph(earlier)
	_since_forward = [call]
	var variable := call.children[0].children[0].symbol
	if variable == null:
		return
	if variable in _by_variable:
		_keep_graph(_by_variable[variable])
	_by_variable[variable] = call
	if _outlives_loop(variable, call.enclosing([Kind.FOR, Kind.WHILE])):
		_keep_graph(call)


func _outlives_loop(variable: Symbol, loop: Syntax) -> bool:
	if loop == null or variable.role not in [Symbol.Role.LOCAL, Symbol.Role.PARAMETER]:
		return false
	var declaration: Syntax = instance_from_id(variable.declaration_id)
	return maxi(declaration.at, variable.last_assignment) < loop.first


func _keep_graph(call: Syntax) -> void:
	if call.arguments().size() != 1 or call.get_instance_id() in _kept:
		return
	_kept[call.get_instance_id()] = true
	if _program.owner_of(call.children[0]) == Program.UNSURE:
		_leave_unsure(
			call.children[0], "Tensor", "pass `true` as well, to keep the graph for the next call"
		)
	else:
		source.append_to(call.children[1].last, ", true")
