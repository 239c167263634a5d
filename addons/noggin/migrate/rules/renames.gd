extends "rule.gd"
## Renames what would collide with a native class, or with a member of a native base class.

const CLASS_PREFIX := "Custom"
const MEMBER_PREFIX := "custom_"
const NAMING := [
	Kind.CLASS, Kind.CLASS_NAME, Kind.FUNCTION, Kind.VARIABLE, Kind.CONSTANT, Kind.DECLARATION
]
## A Sequential calls these by name, so an override has to stay within its reach.
const RELAYED := ["forward", "calculate_derivative"]

var _renamed_members: Dictionary[String, bool] = {}


func prepare(sources: Array[Source]) -> void:
	for symbol: Symbol in _program.globals.values():
		if symbol.role == Symbol.Role.CLASS and Api.is_native_class(symbol.name):
			symbol.new_name = _unused_name(CLASS_PREFIX + symbol.name, sources)
	for script_class in _program.classes:
		var native := _program.native_base(script_class.type())
		for symbol: Symbol in script_class.members.values():
			if symbol.new_name:
				continue
			if Api.is_native_class(symbol.name):
				symbol.new_name = _unused_name(CLASS_PREFIX + symbol.name, sources)
			elif Api.is_replaced(native) and Api.is_native_member(native, symbol.name):
				if not _is_relayed_already(script_class.type(), symbol.name):
					symbol.new_name = MEMBER_PREFIX + symbol.name
					_renamed_members[symbol.name] = true


func visit(node: Syntax) -> void:
	if node.kind == Kind.MEMBER and node.text in _renamed_members:
		_visit_member(node)
	elif node.kind == Kind.CALL and node.children[0].is_name("super"):
		_visit_super(node)
	elif node.symbol == null or node.symbol.new_name.is_empty():
		return
	elif node.kind == Kind.NAME or node.kind == Kind.MEMBER:
		var is_alias := Api.is_replaced(node.symbol.new_name)
		source.replace_tokens(node.first if is_alias else node.at, node.at, node.symbol.new_name)
	elif node.kind in NAMING and not Api.is_replaced(node.symbol.new_name):
		_visit_declaration(node)


func _is_relayed_already(type: String, name: String) -> bool:
	return name in RELAYED and _program.find_member(type, MEMBER_PREFIX + name) != null


func _visit_declaration(node: Syntax) -> void:
	var new_name := node.symbol.new_name
	source.replace_token(node.at, new_name)
	var message := "`%s` is now `%s`, because Noggin has that name." % [node.text, new_name]
	_note(node, message + " Strings and scenes that use the name are unchanged.")
	var script_class := _program.classes[node.class_id]
	var is_inherited := _program.find_member(script_class.base, node.text) != null
	if node.kind == Kind.FUNCTION and node.text in RELAYED and not is_inherited:
		source.add_lines(script_class.node, _relay(node))


func _relay(function: Syntax) -> PackedStringArray:
	var native := _own_native_class(function)
	var parameters: Array[String] = []
	if function.text == "forward":
		parameters.assign(["prediction", "target"] if native == "MSELoss" else ["x"])
	var result := "Variant" if function.text == "forward" and native in Api.LAYERS else "Tensor"
	var typed := parameters.map(func(name: String) -> String: return name + ": Variant")
	return [
		"",
		"",
		'@warning_ignore("native_method_override")',
		"func %s(%s) -> %s:" % [function.text, ", ".join(typed), result],
		"\treturn %s(%s)" % [function.symbol.new_name, ", ".join(parameters)],
	]


func _visit_member(node: Syntax) -> void:
	var owner := _program.owner_of(node)
	var new_name := MEMBER_PREFIX + node.text
	var is_gminds := Api.MEMBERS.keys().any(Api.has_member.bind(node.text))
	if owner == Program.UNSURE and (is_gminds or node.symbol == null):
		# Where the receiver's class is not declared, the call reaches the relay.
		if node.text not in RELAYED or node.symbol and _is_declared(node.children[0]):
			_leave_unsure(node, "subclass with its own `%s`" % node.text, "write `%s`" % new_name)
	elif node.symbol and node.symbol.new_name:
		if _has_other_meaning(node):
			_leave_unsure(node, "subclass with its own `%s`" % node.text, "write `%s`" % new_name)
		else:
			source.replace_token(node.at, new_name)


func _has_other_meaning(member: Syntax) -> bool:
	for type in member.children[0].types:
		var meant := _program.find_member(type, member.text)
		if meant and meant.new_name.is_empty():
			return true
	return false


func _is_declared(receiver: Syntax) -> bool:
	return receiver.symbol != null and Api.is_replaced(receiver.symbol.declared)


## `super()` goes by the function's name, which the native base knows only in its old form.
func _visit_super(call: Syntax) -> void:
	var function := call.enclosing([Kind.FUNCTION])
	if function == null or function.symbol.new_name.is_empty():
		return
	if _program.find_member(_program.classes[call.class_id].base, function.text) == null:
		source.replace_token(call.first, "super." + function.text)


static func _unused_name(wish: String, sources: Array[Source]) -> String:
	var is_taken := sources.any(func(script: Source) -> bool: return script.has_word(wish))
	return _unused_name(CLASS_PREFIX + wish, sources) if is_taken else wish
