extends RefCounted
## One kind of change. A rule sees each node of a script after the node's children.

const Api := preload("../gmind_api.gd")
const Plan := preload("../plan.gd")
const Program := preload("../types/program.gd")
const Source := preload("../syntax/source.gd")
const Symbol := preload("../types/symbol.gd")
const Syntax := preload("../syntax/syntax.gd")
const Types := preload("../types/types.gd")
const Kind := Syntax.Kind  # gdlint: ignore=constant-name

var source: Source

var _program: Program
var _plan: Plan


func _init(program: Program, plan: Plan) -> void:
	_program = program
	_plan = plan


## Runs once, before any node is visited.
func prepare(_sources: Array[Source]) -> void:
	pass


func visit(_node: Syntax) -> void:
	pass


func _leave(node: Syntax, message: String) -> void:
	_plan.leave(source.path, source.line_of(node), message)


func _note(node: Syntax, message: String) -> void:
	_plan.note(source.path, source.line_of(node), message)


## Reports a member of something that may be a `gmind_class`, with what to do if it is one.
func _leave_unsure(member: Syntax, gmind_class: String, advice: String) -> void:
	var receiver := source.code_of(member.children[0]) if member.children else "self"
	_leave(
		member,
		"Cannot tell the class of `%s`. If it is a %s, %s." % [receiver, gmind_class, advice]
	)


## The G-Mind or engine class from which the class around a node descends.
func _own_native_class(node: Syntax) -> String:
	return _program.native_base(_program.classes[node.class_id].type())


## The variable, parameter or function result that an expression's value goes into, or null.
func _destination(value: Syntax) -> Symbol:
	var above := value.parent
	match above.kind:
		Kind.VARIABLE, Kind.PARAMETER, Kind.RETURN:
			return above.symbol
		Kind.ASSIGN when above.text == "=" and not value.leads(Kind.ASSIGN):
			return above.children[0].symbol
		Kind.CALL when not value.leads(Kind.CALL):
			var function := above.children[0].symbol
			var index := above.children.find(value) - 1
			if function and index < function.parameters.size():
				return function.parameters[index]
	return null
