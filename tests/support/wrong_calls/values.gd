extends Node
## Arguments, as functions that make them from the call's receiver.

const Specimens := preload("specimens.gd")

const HUGE := 1 << 40
const INTEGERS := [0, 1, -1, -5, 1 << 31, 1 << 32, HUGE, (1 << 63) - 1, -(1 << 62) * 2]
const FLOATS := [0.0, -1.0, 1e-300, 1e30, 1e300, NAN, INF, -INF]
const SHAPES := [[], [0], [3], [0, 3], [3, 0], [2, 3], [1, 3, 1], [0, 2, 1], [1, 1, 0, 4]]
const LISTS := [
	[],
	[[]],
	[null],
	["a"],
	[NAN],
	[NAN, INF, 1],
	[0.5],
	[1, 0],
	[-1, -1],
	[-2, 3],
	[1, 2, 3],
	[0, HUGE],
	[[1, 2], [3]],
	[100000, 100000, 100000],
	[{}],
]
const BY_TYPE := {
	TYPE_BOOL: [false, true],
	TYPE_INT: INTEGERS,
	TYPE_FLOAT: FLOATS,
	TYPE_STRING: ["", "%s {0} [b]\n", "名前"],
	TYPE_VECTOR2: [Vector2.ZERO, -Vector2.ONE, Vector2.INF, Vector2(NAN, 1), Vector2(1e30, 1e-30)],
	TYPE_VECTOR3: [Vector3.ZERO, -Vector3.ONE, Vector3.INF, Vector3(NAN, 1, 1), Vector3.ONE * 1e30],
	TYPE_VECTOR2I: [Vector2i.ZERO, -Vector2i.ONE, Vector2i.MAX, Vector2i.MIN],
	TYPE_VECTOR3I: [Vector3i.ZERO, -Vector3i.ONE, Vector3i.MAX, Vector3i.MIN],
	TYPE_COLOR: [Color(NAN, INF, -1)],
	TYPE_PACKED_BYTE_ARRAY: [[], [1, 2, 3], [255, 255, 255, 255, 255, 255, 255, 255, 255]],
	TYPE_PACKED_INT32_ARRAY: [[], [0], [-1], [1 << 30, 1 << 30]],
	TYPE_PACKED_FLOAT32_ARRAY: [[], [NAN, INF, 1], [1]],
	TYPE_PACKED_STRING_ARRAY: [[], [""], ["a", "a"]],
}

## Names in `anything`. gdext prints a value of the wrong type, so none of these is endless.
const ONE_OF_EACH_TYPE := [
	"null",
	"true",
	'"text"',
	"nan",
	"-1",
	"[null]",
	"itself",
	"a freed object",
	"a Resource",
	"a Node",
	"an empty policy",
	"an invalid Tensor",
	"an Array of itself",
	"{itself}",
	"[a freed object]",
]
## What works for arguments of these names.
const BY_NAME := {
	observation = [Specimens.SAMPLE],
	mask = [[1, 0, 1]],
	memory = [null],
	in_features = [3],
	out_features = [2],
	weights = [[[1, 2, 3], [4, 5, 6]]],
	gradients_w = [[[1, 2, 3], [4, 5, 6]]],
	biases = [[1, 2]],
	gradients_b = [[1, 2]],
	outputs = [[]],
	y = [[[1, 2], [3, 4]]],
}
const SPECIMEN_BY_NAME := {
	model = ["Sequential", "OnnxModel", "AgentPolicy"], loss = ["MSELoss"], optimizer = ["SGD"]
}

var _specimens: Specimens
## Arrays and dictionaries that may own themselves, or the receiver.
var _cycles := []
var _anything: Dictionary


func _init(specimens: Specimens) -> void:
	_specimens = specimens


func break_cycles() -> void:
	for cycle in _cycles:
		cycle.clear()
	_cycles.clear()


## What this argument should not be, by name. All are of its declared type.
func wrong(argument: Dictionary) -> Dictionary:
	var made := {}
	if _is_a_path(argument):
		for name in ["", "/.", "/no.safetensors", "/a.gmind", "/a.onnx", "/a.tres", "/good.json/a"]:
			made[name] = _constant(_specimens.folder + name if name else "")
	elif argument.type == TYPE_NIL:
		return anything()
	elif argument.type == TYPE_OBJECT:
		for name in anything():
			var value = anything()[name].call(null)
			if is_instance_valid(value) and value.is_class(argument.class_name):
				made[name] = anything()[name]
		made["null"] = _constant(null)
		made["itself"] = func(own): return own if own.is_class(argument.class_name) else null
	elif argument.type in [TYPE_ARRAY, TYPE_DICTIONARY]:
		for name in anything():
			if typeof(anything()[name].call(null)) == argument.type:
				made[name] = anything()[name]
	else:
		for value in BY_TYPE.get(argument.type, [null]):
			made[str(value)] = _constant(type_convert(value, argument.type))
	return made


## Values of every type, by name.
func anything() -> Dictionary:
	if _anything:
		return _anything
	var plain := [null, true, "text", NAN, 0.5, -1, 0, 2, HUGE, Vector2.ONE, Callable(), {}, {1: 2}]
	plain += [
		PackedByteArray([1, 2, 3]), PackedFloat32Array(), PackedStringArray(["a"]), {a = null}
	]
	for value in plain + LISTS:
		_anything[var_to_str(value)] = _constant(value)
	for shape in SHAPES:
		_anything["a Tensor of %s" % [shape]] = func(_own): return Tensor.ones(shape)
	_anything.merge(
		{
			"itself": func(own): return own,
			"[itself]": func(own): return _kept([own]),
			"{itself}": func(own): return _kept({own = own}),
			"a freed object": func(_own): return _freed()[0],
			"[a freed object]": func(_own): return _freed(),
			"{a freed object}": func(_own): return {a = _freed()[0]},
			"an endless Array": func(_own): return _endless([]),
			"an endless Dictionary": func(_own): return _endless({}),
			"an Array of itself": func(_own): return _looped(),
			"a model of itself": _wrapped,
			"an invalid Tensor": func(_own): return Tensor.new().grad,
			"a Tensor of NaN": func(_own): return Tensor.full([3], NAN),
			"a Tensor of integers": func(_own): return Tensor.full([3], -HUGE, Tensor.INT64),
			"a Tensor of flags": func(_own): return Tensor.ones([3], Tensor.BOOL),
			"[a Tensor]": func(_own): return [Tensor.ones([2])],
			"a RefCounted": func(_own): return RefCounted.new(),
			"a Node": func(_own): return _specimens,
			"a Resource": func(_own): return Resource.new(),
			"an empty Image": func(_own): return Image.new(),
			"a Relu": func(_own): return Relu.new(),
			"an empty model": func(_own): return Sequential.new(),
			"an empty policy": func(_own): return AgentPolicy.new(),
			"an empty space": func(_own): return ActionSpace.new(),
			"an empty graph": func(_own): return OnnxModel.new(),
		}
	)
	return _anything


## Candidates for a call that works, so that one wrong argument at a time gets far into it.
func plausible(argument: Dictionary) -> Array:
	var folder := _specimens.folder
	if _is_a_path(argument):
		var names := ["/good.safetensors", "/checkpoint.safetensors", "/good.json"]
		var paths := names.map(func(name): return folder + name)
		paths.append(Specimens.ONNX % "residual")
		return paths.map(_constant)
	if argument.name in BY_NAME and argument.type in [TYPE_NIL, TYPE_INT]:
		return BY_NAME[argument.name].map(_constant)
	if argument.name in SPECIMEN_BY_NAME:
		return SPECIMEN_BY_NAME[argument.name].map(
			func(type): return func(_own): return _specimens.make(type)
		)
	if argument.name in ["node", "backward"]:
		return [_a_body, _constant(func(gradient): return [gradient])]
	return _plausible_for_its_type(argument)


func _plausible_for_its_type(argument: Dictionary) -> Array:
	if argument.type not in [TYPE_NIL, TYPE_OBJECT]:
		var usual = {
			TYPE_VECTOR2: [Vector2.ONE],
			TYPE_VECTOR3: [Vector3.ONE],
			TYPE_VECTOR2I: [Vector2i.ONE],
			TYPE_VECTOR3I: [Vector3i.ONE],
			TYPE_INT: [0, 1, 2, 3],
			TYPE_FLOAT: [0.5, 1, 2],
			TYPE_STRING: ["relu", "+"]
		}
		var values: Array = usual.get(argument.type, [null])
		if argument.type == TYPE_PACKED_BYTE_ARRAY:
			return (
				[func(own): return own.get("data" if own is OnnxModel else "stored_layer")]
				. map(_bytes)
			)
		return values.map(func(value): return _constant(type_convert(value, argument.type)))
	var made := []
	if argument.type == TYPE_NIL:
		var plain := [
			null, 1, "max", [0], [1, 0], [3, 2], Specimens.SAMPLE, [[1, 2, 3], [4, 5, 6]], []
		]
		plain += [
			{obs = [[1, 2, 3]], state_ins = [0]},
			{},
			_specimens.folder + "/good.json",
			func(_x = null): return []
		]
		made = plain.map(_constant)
		for shape in [[2], [3], [3, 2], [2, 3], [1, 3, 3], [4, 3], [4, 2]]:
			made.append(func(_own): return Tensor.ones(shape))
		made.append(func(_own): return [Tensor.ones([2]).with_grad()])
		made.append(func(_own): return Image.create_empty(2, 2, false, Image.FORMAT_RGB8))
		made.append(func(_own): return ActionSpace.create(3))
		for method in ["to_bytes", "state_dict", "get_flat_parameters"]:
			made.append(func(own): return own.call(method) if own.has_method(method) else null)
	for type in [
		"Tensor",
		"Sequential",
		"ActionSpace",
		"MSELoss",
		"SGD",
		"AgentPolicy",
		"OnnxModel",
		"PPO",
		"Sigmoid"
	]:
		if argument.type == TYPE_NIL or ClassDB.is_parent_class(type, argument.class_name):
			made.append(func(_own): return _specimens.make(type))
	return made if made else [_constant(null)]


func _is_a_path(argument: Dictionary) -> bool:
	var words := ["path", "directory", "folder", "file"]
	return argument.type == TYPE_STRING and words.any(func(word): return word in argument.name)


func _constant(value) -> Callable:
	var is_shared := value is Array or value is Dictionary
	return func(_own): return value.duplicate(true) if is_shared else value


func _bytes(source: Callable) -> Callable:
	return func(own): return type_convert(source.call(own), TYPE_PACKED_BYTE_ARRAY)


func _kept(container):
	_cycles.append(container)
	return container


## Twice, so that following it to some depth never ends either.
func _endless(container):
	if container is Array:
		container.assign([container, container])
	else:
		container.merge({one = container, other = container})
	return _kept(container)


func _looped() -> Array:
	var array := []
	array.append(array)
	return _kept(array)


func _a_body(own) -> Node:
	return own.get_parent().get_child(-1) if own is Node and own.is_inside_tree() else null


func _freed() -> Array:
	var holder := [Node.new()]
	holder[0].free()
	return holder


func _wrapped(own) -> Sequential:
	return Sequential.create([Sequential.create([own])] if own is Sequential else [])
