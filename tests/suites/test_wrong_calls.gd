extends "res://support/suite.gd"
## Calls every method and setter of every class with what it cannot take, one argument at a time,
## and then uses the receiver and the result. A mistake must log one error, return the value for
## a failure, and change nothing.

const Api := preload("res://support/api.gd")
const Specimens := preload("res://support/wrong_calls/specimens.gd")
const TypedCalls := preload("res://support/wrong_calls/typed_calls.gd")
const Values := preload("res://support/wrong_calls/values.gd")

const ALSO_IN_EXPORT := true

const TRIES_FOR_A_WORKING_CALL := 300
## These move by themselves.
const UNSTEADY := ["metrics"]

var _specimens := Specimens.new()
var _values := Values.new(_specimens)
var _generator := RandomNumberGenerator.new()
var _threads := Noggin.get_threads()
var _properties := {}
var _faults := {}
var _errors_of_use := []


func _ready():
	_specimens.folder = scratch_dir()
	add_child(_specimens)
	add_child(_values)
	_generator.seed = 1
	Noggin.seed(1)


func _exit_tree():
	Noggin.set_threads(_threads)


func test_the_specimens_work():
	for type in Api.classes():
		_finish(_specimens.make(type), null)
		check_eq(_errors_of_use, [], type)


func test_every_method_with_wrong_values():
	var unworkable := []
	var count := 0
	for type in Api.classes():
		var methods = ClassDB.class_get_method_list(type, true)
		methods = methods.filter(func(method): return not method.name.begins_with("_"))
		var typed := TypedCalls.new(type, methods)
		for method in methods:
			count += 1
			if not _try_method(type, _with_named_arguments(method), typed):
				unworkable.append("%s.%s" % [type, method.name])
	check(unworkable.size() < count / 20, "no working call was found for %s" % [unworkable])
	_report()


## Where a value has the wrong type, the engine refuses it, or converts it.
func test_every_property_with_any_value():
	for type in Api.classes():
		for property in _properties_of(type):
			if not ClassDB.class_get_property_setter(type, property.name):
				continue
			for name in Values.ONE_OF_EACH_TYPE:
				var object := _specimens.make(type)
				var value = _values.anything()[name].call(object)
				if not (property.type == TYPE_STRING and value is String):
					object.set(property.name, value)
				_note_panics("%s.%s = %s" % [type, property.name, name])
				_finish(object, null, "%s.%s = %s" % [type, property.name, name])
	_report()


## Returns whether it found arguments with which the method works.
func _try_method(type: String, method: Dictionary, typed: TypedCalls) -> bool:
	var working := _working_call(type, method, typed)
	var makers: Array = working.makers
	for kind in _specimens.kinds_of(type):
		_call(type, kind, method, makers, typed, working, "on kind %d" % kind)
	for position in method.args.size():
		var wrong := _values.wrong(method.args[position])
		for name in wrong:
			var changed := makers.duplicate()
			changed[position] = wrong[name]
			var label := "with %s for argument %d" % [name, position]
			_call(type, working.kind, method, changed, typed, working, label)
			# And once more with all else left to chance.
			if (method.args.size() > 1 or type == "Tensor") and _generator.randi() % 2:
				for other in changed.size():
					if other != position and _generator.randi() % 2:
						changed[other] = _pick(_values.wrong(method.args[other]).values())
				var kind := _generator.randi() % _specimens.kinds_of(type)
				_call(type, kind, method, changed, typed, working, label + ", among others")
	return working.works


func _working_call(type: String, method: Dictionary, typed: TypedCalls) -> Dictionary:
	var choices: Array = method.args.map(_values.plausible)
	var found := {}
	for attempt in TRIES_FOR_A_WORKING_CALL if choices else 3:
		var kind := 0 if attempt % 4 < 2 else _generator.randi() % _specimens.kinds_of(type)
		found = {kind = kind, makers = choices.map(_pick)}
		var call := _receiver_and_arguments(type, kind, method, found.makers)
		var result = typed.run(method.name, [call], error_log.take)
		if result is PendingPrediction:
			result.result()
		found.works = error_log.take().is_empty() and not (result is Object and _is_failure(result))
		_dispose(call[0])
		if found.works:
			break
	return found


func _receiver_and_arguments(type: String, kind: int, method: Dictionary, makers: Array) -> Array:
	var object := _specimens.make(type, kind)
	var call := [object] + makers.map(func(maker): return maker.call(object))
	# Others need the good files as they are.
	if method.name.begins_with("save") or method.name.begins_with("set_"):
		for index in call.size():
			if call[index] is String and call[index].get_extension() and "/" in call[index]:
				call[index] = _specimens.folder.path_join(method.name + call[index].get_file())
	return call


func _call(type, kind, method, makers, typed: TypedCalls, working: Dictionary, label: String):
	label = "%s.%s %s" % [type, method.name, label]
	var calls := [_receiver_and_arguments(type, kind, method, makers)]
	var object: Object = calls[0][0]
	# Only a call without Variants can show the previous call's result.
	if method["return"].type != TYPE_NIL and method.args.all(func(each): return each.type):
		calls.push_front(_receiver_and_arguments(type, working.kind, method, working.makers))
	var before := _state_of(object)
	var result = typed.run(method.name, calls, error_log.take)
	var errors := _note_panics(label)
	var returned: Dictionary = method["return"]
	if errors.size() > 1:
		_fault(label, "logged %s" % [errors])
	if errors and not _is_failure(result, returned):
		_fault(label, "gave %s after %s" % [result, errors])
	if errors and _state_of(object) != before:
		_fault(label, "changed its receiver after %s" % [errors])
	if returned.type == TYPE_OBJECT and result == null and not method.name.begins_with("get_"):
		_fault(label, "gave null")
	if calls.size() > 1 and calls[0][0] is Node and not calls[0][0].is_inside_tree():
		calls[0][0].free()
	_finish(object, result, label)


## Whether it is what a call returns after a mistake.
func _is_failure(result, declared := {}) -> bool:
	match typeof(result):
		TYPE_OBJECT:
			return (
				result.is_empty()
				if result is Image
				else result.has_method("is_valid") and not result.is_valid()
			)
		TYPE_INT:
			return result != OK if declared.class_name == "Error" else result == -1
		TYPE_FLOAT:
			return is_nan(result)
		TYPE_ARRAY:
			return result.all(_is_failure)
	return not result


func _finish(object: Object, result, label := "") -> void:
	_specimens.use(object)
	if result is Object and result != object and result.get_class() in Api.classes():
		_specimens.use(result)
	_errors_of_use = _note_panics(label + ", in later use")
	_dispose(object)


func _dispose(object: Object) -> void:
	if object is MinMaxScaler:
		object.utl = null
	if "user_data" in object:
		object.user_data = {}
	if object is Node and not object.is_inside_tree():
		object.free()
	_values.break_cycles()
	_specimens.clear()
	error_log.take()


func _state_of(object: Object) -> int:
	var state := [object.get_flat_parameters() if object is Sequential else null]
	for property in _properties_of(object.get_class()):
		var value = object.get(property.name)
		if property.name not in UNSTEADY:
			state.append(str(value).get_slice("#", 0) if value is Object else value)
	error_log.take()
	return hash(state)


func _properties_of(type: String) -> Array:
	if type not in _properties:
		var all := ClassDB.class_get_property_list(type, true)
		_properties[type] = all.filter(
			func(each): return ClassDB.class_get_property_getter(type, each.name)
		)
	return _properties[type]


## A setter's argument takes its property's name, which says whether it is a path.
func _with_named_arguments(method: Dictionary) -> Dictionary:
	if method.name.begins_with("set_") and method.args.size() == 1:
		method.args[0].name = method.name.trim_prefix("set_")
	return method


## Returns all errors since the last call.
func _note_panics(label: String) -> Array:
	var errors := error_log.take()
	for error in errors:
		if error.is_script_error or "[panic" in error.text:
			_fault(label, str(error))
	return errors


func _fault(label: String, what: String) -> void:
	_faults.get_or_add(label.get_slice(" ", 0), "%s: %s" % [label, what])


func _report() -> void:
	check(_faults.is_empty(), "\n".join(_faults.values()))


func _pick(choices: Array):
	return choices[_generator.randi() % choices.size()]
