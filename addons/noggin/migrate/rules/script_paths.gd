extends "rule.gd"
## G-Mind's classes are scripts no longer: they have no path and cannot be the value of a constant.

var _thawed: Dictionary[int, bool] = {}


func prepare(sources: Array[Source]) -> void:
	for script in sources:
		for node in script.nodes:
			if _is_alias(node):
				node.symbol.new_name = _program.resolve(node.children[0], node.class_id)


func visit(node: Syntax) -> void:
	match node.kind:
		Kind.CONSTANT when _is_alias(node):
			var is_alone := node.parent.children.size() == 1
			var shares_line := not source.tokens[node.first].starts_line
			var needs_filler := is_alone or shares_line or source.tokens[node.last + 1].text == ";"
			source.replace(node, "pass" if needs_filler else "")
		Kind.STRING:
			_visit_path(node)
		Kind.CALL, Kind.NAME, Kind.MEMBER when node.parent.kind in [Kind.ARRAY, Kind.DICTIONARY]:
			if Array(Types.instances_of(node.types)).any(Api.is_replaced):
				_thaw(node.enclosing([Kind.CONSTANT]))


func _is_alias(node: Syntax) -> bool:
	if node.kind != Kind.CONSTANT or not node.has_value:
		return false
	var value := node.children[0]
	if value.kind in [Kind.STRING, Kind.INDEX]:
		return false
	return Api.is_replaced(_program.resolve(value, node.class_id))


func _visit_path(path: Syntax) -> void:
	var gmind_class := _program.script_at(path, path.class_id)
	if not Api.is_replaced(gmind_class):
		return
	var above := path.parent
	if above.kind == Kind.EXTENDS:
		source.replace(path, gmind_class)
	elif above.kind == Kind.CALL and _program.script_at(above, path.class_id):
		source.replace(above, gmind_class)
	else:
		_leave(path, "This script of G-Mind's is gone. Name the class %s instead." % gmind_class)


func _thaw(constant: Syntax) -> void:
	if constant == null or constant.get_instance_id() in _thawed:
		return
	_thawed[constant.get_instance_id()] = true
	var is_local := constant.symbol.role == Symbol.Role.LOCAL
	source.replace_token(constant.first, "var" if is_local else "static var")
