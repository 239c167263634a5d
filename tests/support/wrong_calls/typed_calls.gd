extends RefCounted
## Calls methods as typed GDScript does. The engine then checks nothing, and leaves the previous
## result in place if a call fails to give one.

const TEMPLATE := """
static func call_{name}(calls: Array, between: Callable):
	var result
	for each in calls:
		between.call()
		var object: {type} = each[0]
{declarations}
		{assignment}{receiver}.{name}({arguments})
	return result
"""

var _script := GDScript.new()


func _init(type: String, methods: Array) -> void:
	_script.source_code = "".join(methods.map(_wrapper.bind(type)))
	_script.reload()


## Each of `calls` is a receiver, then its arguments. Returns the last one's result.
func run(method: String, calls: Array, between: Callable):
	return _script.call("call_" + method, calls, between)


func _wrapper(method: Dictionary, type: String) -> String:
	var declarations := []
	var names := []
	for argument in method.args:
		names.append("a%d" % names.size())
		var declared: String = (
			argument.class_name if argument.type == TYPE_OBJECT else type_string(argument.type)
		)
		if argument.type == TYPE_NIL:
			declared = "Variant"
		declarations.append("\t\tvar %s: %s = each[%d]" % [names[-1], declared, names.size()])
	var returned: Dictionary = method["return"]
	var is_void: bool = (
		returned.type == TYPE_NIL and not returned.usage & PROPERTY_USAGE_NIL_IS_VARIANT
	)
	return (
		TEMPLATE
		. format(
			{
				name = method.name,
				type = type,
				declarations = "\n".join(declarations),
				assignment = "" if is_void else "result = ",
				receiver = type if method.flags & METHOD_FLAG_STATIC else "object",
				arguments = ", ".join(names),
			}
		)
	)
