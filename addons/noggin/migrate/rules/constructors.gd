extends "rule.gd"
## Godot passes no arguments to a native class's `new` or `_init`.

const SCHEDULER := "ReduceLROnPlateau"
const SCHEDULER_NOTE := (
	"This scheduler has subtracts = true, so it lowers the rate by `factor` as G-Mind's did; without"
	+ " that it multiplies. It no longer starts in cooldown, or from a best of 0 in max mode."
)

## The ids of the subclasses whose callers rely on the constructor inherited from G-Mind.
var _heirs: Dictionary[int, bool] = {}


func prepare(sources: Array[Source]) -> void:
	for script in sources:
		for node in script.nodes:
			if node.called_name() == "new" and node.children.size() > 1:
				for type in Types.instances_of(_program.receiver_types(node.children[0])):
					_find_heir(type)
			elif _calls_base_constructor(node):
				_find_heir(_program.classes[node.class_id].base)
	for script_class in _program.classes:
		if script_class.base == SCHEDULER and not script_class.source.has_word("subtracts"):
			_find_heir(script_class.type())


func visit(node: Syntax) -> void:
	match node.kind:
		Kind.MEMBER when node.text == "new" and not node.leads(Kind.CALL):
			if _class_before(node) in Api.CONSTRUCTORS:
				source.replace_token(node.at, "create")
		Kind.CALL when node.children[0].is_member("new"):
			_visit_new(node)
		Kind.CALL when node.children[0].is_member("create"):
			if _class_before(node.children[0]) == "Dense" and node.arguments().size() == 3:
				source.replace_token(node.children[0].at, "create_gmind")
		Kind.CALL when _calls_base_constructor(node):
			_visit_super(node)
		Kind.EXTENDS when node.class_id in _heirs:
			_add_constructor(node)
		Kind.FUNCTION when node.text == "_init":
			var is_scheduler := _program.classes[node.class_id].base == SCHEDULER
			if is_scheduler and not (source.has_word("super") or source.has_word("subtracts")):
				_leave(node, "Set `subtracts = true` here to lower the rate as G-Mind did.")


func _find_heir(type: String) -> void:
	if _program.native_base(type) not in Api.CONSTRUCTORS or _program.find_member(type, "_init"):
		return
	while Types.is_script(type):
		var script_class := _program.class_of(type)
		type = script_class.base
		if not Types.is_script(type):
			_heirs[script_class.id] = true


func _calls_base_constructor(node: Syntax) -> bool:
	if node.kind != Kind.CALL:
		return false
	var callee := node.children[0]
	if callee.is_member("_init"):
		return callee.children[0].is_name("super")
	var function := node.enclosing([Kind.FUNCTION]) if callee.is_name("super") else null
	return function != null and function.text == "_init"


## The G-Mind class before the dot: "" if none, UNSURE if it may also be another class.
func _class_before(member: Syntax) -> String:
	var classes := Array(Types.instances_of(member.children[0].types))
	if not classes.any(Api.is_replaced):
		return ""
	var needs_care: bool = classes.size() > 1 and SCHEDULER in classes
	return classes[0] if classes.all(Api.is_replaced) and not needs_care else Program.UNSURE


func _visit_new(call: Syntax) -> void:
	var callee := call.children[0]
	var gmind_class := _class_before(callee)
	if gmind_class.is_empty() or (call.arguments().is_empty() and gmind_class != SCHEDULER):
		return
	if gmind_class == Program.UNSURE:
		_leave_unsure(callee, "class of G-Mind's", "call `create` in place of `new`")
		return
	source.replace_token(callee.at, "create")
	if gmind_class == SCHEDULER:
		_keep_subtracting(call)


func _keep_subtracting(call: Syntax) -> void:
	var above := call.parent
	var holder := ""
	if above.kind == Kind.VARIABLE and above.symbol.role == Symbol.Role.LOCAL:
		holder = above.text
	elif above.kind == Kind.ASSIGN and not above.children[0].has_calls():
		holder = source.code_of(above.children[0])
	source.append_to(call.last, "; %s.subtracts = true" % holder if holder else ".subtracting()")
	_note(call, SCHEDULER_NOTE)


func _visit_super(call: Syntax) -> void:
	var base := _program.classes[call.class_id].base
	var native := _program.native_base(base)
	if not Api.is_replaced(native) or _program.find_member(base, "_init"):
		return
	if native not in Api.CONSTRUCTORS:
		source.replace(call, "pass")
	elif base == native:
		source.replace(call.children[0], "initialize")
		if native == SCHEDULER:
			source.append_to(call.last, "; subtracts = true")
			_note(call, SCHEDULER_NOTE)


func _add_constructor(extends_node: Syntax) -> void:
	var script_class := _program.classes[extends_node.class_id]
	var defaults: Dictionary = Api.CONSTRUCTORS[script_class.base]
	var parameters := PackedStringArray()
	var arguments := PackedStringArray()
	for name: String in defaults:
		parameters.append("p_%s: Variant = %s" % [name, defaults[name]])
		arguments.append("p_" + name)
	var lines: PackedStringArray = [
		"",
		"",
		"func _init(%s) -> void:" % ", ".join(parameters),
		"\tinitialize(%s)" % ", ".join(arguments),
	]
	if script_class.base == SCHEDULER:
		lines.append("\tsubtracts = true")
		_note(extends_node, SCHEDULER_NOTE)
	source.add_lines(script_class.node, lines)
