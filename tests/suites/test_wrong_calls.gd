extends "res://support/suite.gd"
## Calls every method and setter with what it cannot take. None may panic, crash or give null.

const Api := preload("res://support/api.gd")
## These change the whole process.
const LEFT_OUT := ["set_threads"]
const ROUNDS := 40

var _cycles := []


func test_no_call_panics_or_returns_null():
	var generator = RandomNumberGenerator.new()
	generator.seed = 1
	var folder = scratch_dir()
	for type in Api.classes():
		for method in ClassDB.class_get_method_list(type, true):
			if method.name not in LEFT_OUT and not method.flags & METHOD_FLAG_VIRTUAL:
				for _round in ROUNDS if method.args else 2:
					_call(type, method, generator, folder)


func _call(type: String, method: Dictionary, generator: RandomNumberGenerator, folder: String):
	var object = _receiver(type, generator)
	var arguments = []
	var count = method.args.size() - generator.randi_range(0, method.default_args.size())
	if method.name == "save_model":
		count = 1  # Its default path is in the project.
	for argument in method.args.slice(0, count):
		var choices = _values(argument, object, folder)
		arguments.append(choices[generator.randi() % choices.size()])
	var result = object.callv(method.name, arguments)
	var faults = error_log.take().filter(func(e): return e.is_script_error or "[panic" in e.text)
	var call = "%s.%s%s" % [type, method.name, arguments.map(typeof)]
	check(faults.is_empty(), "%s: %s" % [call, faults])
	if method["return"].type == TYPE_OBJECT and not method.name.begins_with("get_"):
		check(result != null, call + " gave null")
	for cycle in _cycles:
		cycle.clear()
	_cycles.clear()
	if object is Node:
		object.free()
	elif object is MinMaxScaler:
		object.utl = null


func _receiver(type: String, generator: RandomNumberGenerator) -> Object:
	var choices = [ClassDB.instantiate(type)]
	if type == "Tensor":
		choices += [Tensor.ones([2, 3]).with_grad().exp().transpose(), Tensor.zeros([2, 0, 3])]
		choices += [
			Tensor.create(7, Tensor.INT64), Tensor.ones([3], Tensor.BOOL), Tensor.new().grad
		]
	elif type == "Sequential":
		choices += [Sequential.mlp([3, 2]), Sequential.mlp([3, 4, 2])]
	return choices[generator.randi() % choices.size()]


func _values(argument: Dictionary, object: Object, folder: String) -> Array:
	var by_type = {
		TYPE_INT: [0, 1, 2, 3, -1, -5, 1 << 40, 9223372036854775807, -9223372036854775807 - 1],
		TYPE_FLOAT: [0.0, 0.5, -1.0, NAN, INF, 1e300],
		TYPE_BOOL: [true, false],
		TYPE_STRING: ["", "+", folder, folder + "/a.safetensors", folder + "/a.gmind"],
		TYPE_OBJECT: [null, object if object.is_class(argument.class_name) else null],
	}
	if argument.type == TYPE_OBJECT and object is not Tensor:
		return [null]
	if argument.type != TYPE_NIL:
		return by_type.get(argument.type, [type_convert(null, argument.type)])
	var freed = Object.new()
	var values = [null, freed, object, "text", NAN, -1, 0, 2, 1 << 40, Vector2.ONE, Callable()]
	freed.free()
	var array = []
	array.append(array)
	var dictionary = {}
	dictionary.own = dictionary
	values += [[], {}, [[]], [null], [object], [[1, 2], [3]], [1, 0], [-1, 3], [1, 2, 3], [NAN]]
	values += [[100000, 100000, 100000], [0, 1 << 40], PackedByteArray([1, 2, 3]), Relu.new()]
	values += [Tensor.ones([3]), Tensor.ones([3, 2]), Tensor.zeros([0, 3]), [Tensor.ones([2])]]
	values += [Tensor.zeros([1, 1, 0, 4]), Tensor.ones([1, 3, 1]), Tensor.zeros([0, 2, 1])]
	# Emptied after the call, or they would own themselves for ever.
	_cycles += [array, dictionary]
	return values + [array, dictionary]
