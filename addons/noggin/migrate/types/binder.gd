extends RefCounted
## Connects each name in a class's code to the symbol that it means.

const Program := preload("program.gd")
const ScriptClass := preload("script_class.gd")
const Symbol := preload("symbol.gd")
const Syntax := preload("../syntax/syntax.gd")
const Types := preload("types.gd")
const Kind := Syntax.Kind  # gdlint: ignore=constant-name

var _program: Program
var _class_id := 0
var _scopes: Array[Dictionary] = []
## For each scope, the classes that `is` tests have established there, by symbol.
var _tests: Array[Dictionary] = []
var _function: Symbol


func _init(program: Program) -> void:
	_program = program


func bind(script_class: ScriptClass) -> void:
	_class_id = script_class.id
	for statement in script_class.statements():
		if statement.kind != Kind.CLASS:
			_visit(statement)


func _visit(node: Syntax) -> void:
	node.class_id = _class_id
	if node.hint:
		_visit(node.hint)
	match node.kind:
		Kind.NAME:
			_bind_name(node)
		Kind.VARIABLE, Kind.CONSTANT, Kind.PARAMETER:
			_visit_children(node)
			_declare(
				node, Symbol.Role.PARAMETER if node.kind == Kind.PARAMETER else Symbol.Role.LOCAL
			)
		Kind.FUNCTION, Kind.LAMBDA:
			_visit_function(node)
		Kind.FOR:
			_visit(node.children[0])
			_open_scope()
			_declare(node, Symbol.Role.LOOP_VARIABLE)
			_visit(node.children[1])
			_close_scope()
		Kind.IF:
			_visit_if(node)
		Kind.BLOCK, Kind.BRANCH, Kind.DECLARATION:
			_open_scope()
			_visit_children(node)
			_close_scope()
		Kind.RETURN:
			node.symbol = _function
			_visit_children(node)
		_:
			_visit_children(node)


func _visit_children(node: Syntax) -> void:
	for child in node.children:
		_visit(child)


func _open_scope() -> void:
	_scopes.append({})
	_tests.append({})


func _close_scope() -> void:
	_scopes.pop_back()
	_tests.pop_back()


func _bind_name(node: Syntax) -> void:
	for depth in range(_scopes.size() - 1, -1, -1):
		if node.text in _scopes[depth]:
			node.symbol = _scopes[depth][node.text]
			break
	if node.symbol == null:
		node.symbol = _program.find_in_scope(_class_id, node.text)
	for tests in _tests:
		node.tested_type = tests.get(node.symbol, node.tested_type)


func _declare(node: Syntax, role: Symbol.Role) -> void:
	if node.symbol == null:
		node.symbol = Symbol.new(node.text, role)
		node.symbol.declaration_id = node.get_instance_id()
		node.symbol.is_constant = node.kind == Kind.CONSTANT
		if not _scopes.is_empty() and node.kind != Kind.LAMBDA:
			_scopes[-1][node.text] = node.symbol
	var symbol := node.symbol
	symbol.has_accessors = node.kind == Kind.VARIABLE and node.children.size() > int(node.has_value)
	if symbol.is_constant and node.has_value and node.children[0].kind == Kind.NUMBER:
		symbol.number = int(node.children[0].text)
	if node.hint:
		symbol.declared = _program.resolve(node.hint, _class_id)
		symbol.learn(_types_of_hint(node.hint))


func _types_of_hint(hint: Syntax) -> PackedStringArray:
	var type := _program.resolve(hint, _class_id)
	if type in ["", "Variant", "void"]:
		return []
	var types := PackedStringArray([type])
	if hint.kind == Kind.INDEX:
		types += Types.container_of(_types_of_hint(hint.children[-1]))
	return types


func _visit_function(node: Syntax) -> void:
	var outer_function := _function
	_declare(node, Symbol.Role.FUNCTION)
	_function = node.symbol
	_open_scope()
	_visit_children(node)
	_close_scope()
	for child in node.children:
		if child.kind == Kind.PARAMETER:
			node.symbol.parameters.append(child.symbol)
	_function = outer_function


func _visit_if(node: Syntax) -> void:
	var condition := node.children[0]
	var body := node.children[1]
	_open_scope()
	_visit(condition)
	_assume(condition, true)
	_visit(body)
	_close_scope()
	var leaves := (
		not body.children.is_empty() and body.children[-1].kind in [Kind.RETURN, Kind.JUMP]
	)
	if leaves and node.text == "if" and not _tests.is_empty():
		_assume(condition, false)


## Records what follows for the current scope from `condition` having that `outcome`.
func _assume(condition: Syntax, outcome: bool) -> void:
	var inner: Syntax = condition.children.front() if condition.children else null
	if condition.kind == Kind.GROUP:
		_assume(inner, outcome)
	elif condition.kind == Kind.TYPE_TEST:
		if outcome == (condition.text == "is") and inner.kind == Kind.NAME and inner.symbol:
			_tests[-1][inner.symbol] = _program.resolve(condition.hint, _class_id)
	elif condition.kind == Kind.OPERATOR:
		if condition.text in ["not", "!"] and condition.children.size() == 1:
			_assume(inner, not outcome)
		elif condition.text in (["and", "&&"] if outcome else ["or", "||"]):
			_assume(inner, outcome)
			_assume(condition.children[1], outcome)
