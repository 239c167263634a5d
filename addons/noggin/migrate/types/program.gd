extends RefCounted
## All the script classes of a project, and what their names refer to.

const Api := preload("../gmind_api.gd")
const ScriptClass := preload("script_class.gd")
const Source := preload("../syntax/source.gd")
const Symbol := preload("symbol.gd")
const Syntax := preload("../syntax/syntax.gd")
const Types := preload("types.gd")
const Kind := Syntax.Kind  # gdlint: ignore=constant-name

## The answer of `owner_of` when the receiver may or may not be G-Mind's.
const UNSURE := "?"
## Stops a script that extends itself, or a constant that names itself.
const MAX_HOPS := 32
const DECLARATIONS := [Kind.FUNCTION, Kind.VARIABLE, Kind.CONSTANT, Kind.DECLARATION, Kind.CLASS]

var classes: Array[ScriptClass] = []
## The classes with a `class_name`, and the autoloads.
var globals: Dictionary[String, Symbol] = {}
var members_by_name: Dictionary[String, Array] = {}
## The type of the script at a path or uid.
var script_types: Dictionary[String, String] = {}
## What the project's copy of each of G-Mind's scripts declares, by class.
var replaced_members: Dictionary[String, PackedStringArray] = {}

var _used_classes: Dictionary[String, bool] = {}
var _layer_members: Dictionary[String, bool] = {}


## Adds a script and its inner classes, and returns its type.
func add(source: Source) -> String:
	for gmind_class: String in Api.MEMBERS.keys().filter(source.has_word):
		_used_classes[gmind_class] = true
	return _add_class(source, source.root, -1).type()


## Whether any script names that G-Mind class.
func uses(gmind_class: String) -> bool:
	return gmind_class in _used_classes


## Connects classes to their bases. Call it once every script is added.
func link() -> void:
	for script_class in classes:
		var extended := script_class.extends_node
		script_class.base = resolve(extended, script_class.id) if extended else "RefCounted"
	for script_class in classes:
		var is_old_dense: bool = (
			"DenseOld" in globals and "*" + script_class.type() in globals.DenseOld.types
		)
		if find_member(script_class.type(), "forward") and not is_old_dense:
			for name in script_class.members:
				_layer_members[name] = true


func class_of(type: String) -> ScriptClass:
	return classes[int(type.substr(1))]


## The G-Mind or engine class at the root of a type's ancestry.
func native_base(type: String) -> String:
	for hop in MAX_HOPS:
		if not Types.is_script(type):
			return type
		type = class_of(type).base
	return ""


## The member that a script class declares or inherits from another, or null.
func find_member(type: String, name: String) -> Symbol:
	for hop in MAX_HOPS:
		if not Types.is_script(type):
			break
		var script_class := class_of(type)
		if name in script_class.members:
			return script_class.members[name]
		type = script_class.base
	return null


## What a name means in a class's code, locals aside.
func find_in_scope(class_id: int, name: String) -> Symbol:
	var member := find_member(classes[class_id].type(), name)
	while member == null and classes[class_id].outer_id >= 0:
		class_id = classes[class_id].outer_id
		member = find_member(classes[class_id].type(), name)
		if member and not member.is_constant:
			member = null
	return member if member else globals.get(name)


## The type that a class name, a path or a `preload` stands for, or "".
func resolve(node: Syntax, class_id: int, hops := 0) -> String:
	if hops > MAX_HOPS:
		return ""
	match node.kind:
		Kind.NAME:
			var symbol := node.symbol if node.symbol else find_in_scope(class_id, node.text)
			return _class_named_by(symbol, hops) if symbol else node.text
		Kind.MEMBER:
			var outer := resolve(node.children[0], class_id, hops + 1)
			return _class_named_by(find_member(outer, node.text), hops)
		Kind.INDEX:
			return resolve(node.children[0], class_id, hops + 1)
	return script_at(node, class_id)


## The type of the script that a path, a `load` or a `preload` names, or "".
func script_at(node: Syntax, class_id: int) -> String:
	if node.called_name() in ["preload", "load"] and node.children.size() > 1:
		var callee := node.children[0]
		if callee.kind == Kind.NAME or callee.children.any(_is_resource_loader):
			node = node.children[1]
	if node.kind != Kind.STRING:
		return ""
	var path := node.text
	if "://" not in path:
		path = classes[class_id].source.path.get_base_dir().path_join(path)
	return script_types.get(path if path.begins_with("uid://") else path.simplify_path(), "")


## The types of what stands before the dot, or of `self` where there is no dot.
func receiver_types(node: Syntax) -> PackedStringArray:
	if node.kind == Kind.MEMBER:
		return node.children[0].types
	return [classes[node.class_id].type()]


## The G-Mind class whose member a NAME or MEMBER is: "" if none, UNSURE if that cannot be told.
func owner_of(node: Syntax) -> String:
	if node.kind != Kind.MEMBER and (node.kind != Kind.NAME or node.symbol):
		return ""
	var owner := ""
	var is_foreign := false
	var is_known := false
	for type in receiver_types(node):
		if type == Types.ANY_LAYER:
			for layer: String in Api.LAYERS:
				if owner.is_empty() and Api.has_member(layer, node.text):
					owner = layer
			is_foreign = is_foreign or node.text in _layer_members
			is_known = true
		elif Types.is_instance(type):
			var native := native_base(type)
			if find_member(type, node.text):
				is_foreign = true
			elif Api.has_member(native, node.text):
				owner = native
			elif type == "Dictionary" or Api.engine_class_has(native, node.text):
				is_foreign = true
			is_known = is_known or not ClassDB.class_exists(type) or Api.is_replaced(type)
		elif type.begins_with("*"):
			is_known = true
	if owner:
		return UNSURE if is_foreign else owner
	return "" if is_foreign or is_known else UNSURE


## Whether any of the types is that G-Mind class or a subclass of it.
func may_be(types: PackedStringArray, gmind_class: String) -> bool:
	for type in types:
		if native_base(type) == gmind_class:
			return true
	return false


func _add_class(source: Source, node: Syntax, outer_id: int) -> ScriptClass:
	var script_class := ScriptClass.new()
	script_class.id = classes.size()
	script_class.source = source
	script_class.node = node
	script_class.outer_id = outer_id
	classes.append(script_class)
	for statement in script_class.statements():
		statement.class_id = script_class.id
		if statement.kind == Kind.EXTENDS:
			script_class.extends_node = statement.children[0]
		elif statement.kind == Kind.CLASS_NAME:
			statement.symbol = Symbol.new(statement.text, Symbol.Role.CLASS)
			statement.symbol.learn(["*" + script_class.type()])
			globals[statement.text] = statement.symbol
		elif statement.kind in DECLARATIONS:
			_add_member(script_class, statement)
	return script_class


func _add_member(script_class: ScriptClass, node: Syntax) -> void:
	var symbol := Symbol.new(node.text, Symbol.Role.FIELD)
	symbol.declaration_id = node.get_instance_id()
	symbol.is_constant = node.kind in [Kind.CONSTANT, Kind.CLASS]
	if node.kind == Kind.FUNCTION:
		symbol.role = Symbol.Role.FUNCTION
	elif node.kind == Kind.CLASS:
		symbol.role = Symbol.Role.CLASS
		symbol.learn(["*" + _add_class(script_class.source, node, script_class.id).type()])
	node.symbol = symbol
	script_class.members[node.text] = symbol
	members_by_name.get_or_add(node.text, []).append(symbol)


func _class_named_by(symbol: Symbol, hops: int) -> String:
	if symbol == null:
		return ""
	if symbol.role == Symbol.Role.CLASS:
		return symbol.types[0].substr(1)
	var declaration: Syntax = instance_from_id(symbol.declaration_id)
	if declaration and declaration.kind == Kind.CONSTANT and declaration.has_value:
		var value := declaration.children[0]
		if value.kind not in [Kind.STRING, Kind.INDEX]:
			return resolve(value, declaration.class_id, hops + 1)
	return ""


static func _is_resource_loader(node: Syntax) -> bool:
	return node.is_name("ResourceLoader")
