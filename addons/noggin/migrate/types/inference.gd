extends RefCounted
## Works out what each expression may hold, by following values through the whole project.
## A statement is looked at again only when something that it reads has learnt a type.

const Api := preload("../gmind_api.gd")
const Binder := preload("binder.gd")
const GmindTypes := preload("gmind_types.gd")
const Program := preload("program.gd")
const Symbol := preload("symbol.gd")
const Syntax := preload("../syntax/syntax.gd")
const Types := preload("types.gd")
const Kind := Syntax.Kind  # gdlint: ignore=constant-name

const ELEMENT_GETTERS := [
	"back", "front", "get", "get_or_add", "pick_random", "pop_at", "pop_back", "pop_front"
]
const CONTAINER_COPIES := ["duplicate", "duplicate_deep", "filter", "slice", "values"]
const ELEMENT_ADDERS := ["append", "fill", "get_or_add", "insert", "push_back", "push_front", "set"]
const ELEMENT_VISITORS := ["all", "any", "filter", "find_custom", "map", "sort_custom"]
const NODE_GETTERS := [
	"find_child", "get_child", "get_node", "get_node_or_null", "get_parent", "instantiate"
]
## Declared types that say little, so that what is assigned counts too.
const OPEN_TYPES := [
	"", "Variant", "Object", "RefCounted", "Resource", "Node", "Array", "Dictionary"
]

var _program: Program
## The members of all classes. Each is looked at as a whole.
var _statements: Array[Syntax] = []
var _waiting: Dictionary[int, bool] = {}
var _current := 0
## For receivers of no known class: everything that any member of that name holds.
var _namesakes: Dictionary[String, Symbol] = {}


func _init(program: Program) -> void:
	_program = program


func run() -> void:
	var binder := Binder.new(_program)
	for script_class in _program.classes:
		binder.bind(script_class)
		for statement in script_class.statements():
			if statement.kind != Kind.CLASS:
				_statements.append(statement)
	_settle()
	# Only now, or a receiver whose class was about to be found would count as unknown.
	for name in _program.members_by_name:
		_namesakes[name] = Symbol.new(name, Symbol.Role.FIELD)
		for member: Symbol in _program.members_by_name[name]:
			_namesakes[name].learn(member.types)
	_settle()


func _settle() -> void:
	var round_of_work: Array = range(_statements.size())
	while not round_of_work.is_empty():
		for index: int in round_of_work:
			_waiting.erase(index)
			_current = index
			_evaluate(_statements[index])
		round_of_work = _waiting.keys()


func _read(symbol: Symbol) -> PackedStringArray:
	symbol.readers[_current] = true
	return symbol.types.duplicate()


func _teach(symbol: Symbol, types: PackedStringArray) -> void:
	if symbol.declared not in OPEN_TYPES:
		types = _refinements(types, symbol.declared)
	if symbol.role == Symbol.Role.CLASS or not symbol.learn(types):
		return
	_waiting.merge(symbol.readers)
	var namesake: Symbol = _namesakes.get(symbol.name)
	var is_member := symbol.role in [Symbol.Role.FIELD, Symbol.Role.FUNCTION]
	if is_member and namesake and namesake.learn(types):
		_waiting.merge(namesake.readers)


## The types that add to a declared one: its subclasses, and facts such as a width.
func _refinements(types: PackedStringArray, declared: String) -> PackedStringArray:
	var kept := PackedStringArray()
	var native := _program.native_base(declared)
	var holds_classes := declared in ["GDScript", "Script"]
	for type in types:
		if type[0] in "#=" and type != Types.ANY_LAYER:
			kept.append(type)
		elif holds_classes or (Types.is_script(type) and _program.native_base(type) == native):
			kept.append(type)
	return kept


func _evaluate(node: Syntax) -> void:
	if node.hint:
		_evaluate(node.hint)
	if node.kind == Kind.FOR:
		_evaluate(node.children[0])
		if "Dictionary" not in node.children[0].types:
			_teach(node.symbol, Types.elements_of(node.children[0].types))
		_evaluate(node.children[1])
		return
	for child in node.children:
		_evaluate(child)
	match node.kind:
		Kind.NAME:
			node.types = _name(node)
		Kind.MEMBER:
			node.types = _member(node)
		Kind.CALL:
			node.types = _call(node)
			_pass_arguments(node)
		Kind.VARIABLE, Kind.CONSTANT, Kind.PARAMETER:
			if node.has_value:
				_teach(node.symbol, node.children[0].types)
		Kind.RETURN:
			if node.children and node.symbol:
				_teach(node.symbol, node.children[0].types)
		Kind.ASSIGN:
			_assign(node)
		_:
			node.types = _compound(node)


func _compound(node: Syntax) -> PackedStringArray:
	var types := PackedStringArray()
	match node.kind:
		Kind.INDEX:
			types = Types.elements_of(node.children[0].types, _key(node.children[1]))
		Kind.ARRAY:
			types = ["Array"]
			for element in node.children:
				types = Types.union(types, Types.container_of(element.types))
		Kind.DICTIONARY:
			types = ["Dictionary"]
			for index in range(0, node.children.size(), 2):
				var value_types := node.children[index + 1].types
				if value_types and types.size() < Symbol.MAX_TYPES:
					var entry := Types.container_of(value_types, _key(node.children[index]))
					types = Types.union(types, entry)
		Kind.GROUP:
			types = node.children[0].types
		Kind.TERNARY:
			types = Types.union(node.children[0].types, node.children[2].types)
		Kind.OPERATOR when node.text in ["+", "await"]:
			types = Types.union(node.children[0].types, node.children[-1].types)
		Kind.CAST:
			types = _narrowed(node.children[0].types, _program.resolve(node.hint, node.class_id))
		Kind.NODE_PATH:
			types = ["Node"]
	return types


func _narrowed(types: PackedStringArray, type: String) -> PackedStringArray:
	return types if type in OPEN_TYPES else Types.union([type], _refinements(types, type))


func _name(node: Syntax) -> PackedStringArray:
	if node.symbol:
		return _narrowed(_read(node.symbol), node.tested_type)
	var own_class := _program.classes[node.class_id]
	if node.text == "self":
		return [own_class.type()]
	if node.text == "super":
		return [own_class.base] if own_class.base else []
	if Api.is_replaced(node.text) or ClassDB.class_exists(node.text):
		return ["*" + node.text]
	return GmindTypes.of_property(_program.native_base(own_class.type()), node.text)


func _member(node: Syntax) -> PackedStringArray:
	var receiver := node.children[0].types
	var types := PackedStringArray()
	if "Dictionary" in receiver:
		types = Types.elements_of(receiver, node.text)
	var members := _members_meant_by(node)
	node.symbol = members[0] if members else null
	for member in members:
		types = Types.union(types, _read(member))
	for type in receiver:
		types += GmindTypes.of_property(_program.native_base(type), node.text)
	if types.is_empty() and node.text in _namesakes and _is_vague(receiver):
		return _read(_namesakes[node.text])
	return types


func _members_meant_by(node: Syntax) -> Array[Symbol]:
	var members: Array[Symbol] = []
	var receiver := node.children[0].types
	for type in receiver:
		var member := _program.find_member(type.trim_prefix("*"), node.text)
		if member and member not in members:
			members.append(member)
	if members.is_empty() and node.text in _namesakes and _is_vague(receiver):
		var namesakes := _program.members_by_name[node.text]
		if namesakes.size() == 1 and node.text not in Api.ARRAY_EDITS:
			members.append(namesakes[0])
	return members


## Whether the types leave open which script the object has.
func _is_vague(types: PackedStringArray) -> bool:
	for type in types:
		if Api.is_replaced(type) or not ClassDB.class_exists(type):
			return false
	return true


func _call(node: Syntax) -> PackedStringArray:
	var callee := node.children[0]
	var loaded := _program.script_at(node, node.class_id)
	if loaded:
		return ["*" + loaded]
	var receiver := _program.receiver_types(callee)
	var types := GmindTypes.of_call(node, receiver, _program)
	if callee.text == "new":
		types += Types.instances_of(receiver)
	elif callee.kind == Kind.NAME and callee.text == "Array" and node.children.size() > 1:
		types = node.children[1].types
	elif callee.text in NODE_GETTERS and callee.symbol == null:
		types = ["Node"]
	elif callee.kind == Kind.MEMBER and ("Array" in receiver or "Dictionary" in receiver):
		types += _container_call(node, receiver)
	elif (
		callee.kind == Kind.MEMBER or (callee.symbol and callee.symbol.role == Symbol.Role.FUNCTION)
	):
		types += callee.types
	return Types.union(types, [])


func _container_call(node: Syntax, container: PackedStringArray) -> PackedStringArray:
	var method := node.called_name()
	var argument: Syntax = node.children[1] if node.children.size() > 1 else null
	if method in ELEMENT_GETTERS:
		return Types.elements_of(container, _key(argument) if argument else "")
	if method == "values":
		return Types.union(["Array"], Types.container_of(Types.elements_of(container)))
	if method == "map" and argument and argument.symbol:
		return Types.union(["Array"], Types.container_of(_read(argument.symbol)))
	return container if method in CONTAINER_COPIES else PackedStringArray()


func _pass_arguments(node: Syntax) -> void:
	var callee := node.children[0]
	var arguments := node.arguments()
	for function in _functions_called_by(node):
		for index in mini(arguments.size(), function.parameters.size()):
			_teach(function.parameters[index], arguments[index].types)
			if function.parameters[index].is_edited():
				_mark_edited(arguments[index])
	if callee.kind != Kind.MEMBER:
		return
	var container := callee.children[0]
	if callee.text in Api.ARRAY_EDITS:
		_mark_edited(container)
	if arguments.is_empty():
		return
	if callee.text in ELEMENT_ADDERS and not _program.may_be(container.types, "Tensor"):
		_store(container, Types.container_of(arguments[-1].types))
	elif callee.text in ["append_array", "assign", "merge"]:
		_store(container, Types.starting_with(arguments[0].types, "<"))
	elif callee.text in ELEMENT_VISITORS and arguments[0].symbol:
		for parameter in arguments[0].symbol.parameters:
			_teach(parameter, Types.elements_of(container.types))


func _functions_called_by(call: Syntax) -> Array[Symbol]:
	var callee := call.children[0]
	var functions: Array[Symbol] = []
	if callee.is_name("super"):
		var caller := call.enclosing([Kind.FUNCTION])
		var base := _program.classes[call.class_id].base
		functions.append(_program.find_member(base, caller.text if caller else ""))
	elif callee.text == "new":
		for type in Types.instances_of(_program.receiver_types(callee)):
			functions.append(_program.find_member(type, "_init"))
	elif callee.kind == Kind.MEMBER and callee.text in ["call", "call_deferred"]:
		functions.append(_function_in(callee.children[0].symbol))
	elif callee.kind == Kind.MEMBER:
		functions = _members_meant_by(callee)
	else:
		functions.append(callee.symbol)
	return functions.filter(func(function: Symbol) -> bool: return function != null)


## The function that a symbol is, or the lambda that it was declared with.
func _function_in(symbol: Symbol) -> Symbol:
	var declaration: Syntax = instance_from_id(symbol.declaration_id) if symbol else null
	if declaration and declaration.has_value and declaration.children[0].kind == Kind.LAMBDA:
		return declaration.children[0].symbol
	return symbol


func _assign(node: Syntax) -> void:
	var target := node.children[0]
	var value := node.children[1]
	_store(target, value.types)
	if target.kind == Kind.INDEX:
		_mark_edited(target)
	elif target.symbol:
		target.symbol.last_assignment = maxi(target.symbol.last_assignment, node.at)
	if value.symbol and _without_subscripts(target).symbol == null:
		value.symbol.stored_in = _without_subscripts(target).text


func _store(target: Syntax, types: PackedStringArray) -> void:
	if types.is_empty():
		return
	if target.kind == Kind.INDEX:
		_store(target.children[0], Types.container_of(types, _key(target.children[1])))
	elif target.kind == Kind.NAME and target.symbol:
		_teach(target.symbol, types)
	elif target.kind == Kind.MEMBER:
		for member in _members_meant_by(target):
			_teach(member, types)
		if "Dictionary" in target.children[0].types:
			_store(target.children[0], Types.container_of(types, target.text))


func _mark_edited(array: Syntax) -> void:
	var variable := _without_subscripts(array).symbol
	if variable:
		variable.last_edit = maxi(variable.last_edit, array.first)


static func _without_subscripts(node: Syntax) -> Syntax:
	while node.kind == Kind.INDEX:
		node = node.children[0]
	return node


static func _key(index: Syntax) -> String:
	return index.text if index.kind == Kind.STRING else ""
