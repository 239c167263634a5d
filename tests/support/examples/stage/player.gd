extends SceneTree
## Plays `examples/0.gd` and the following, and logs an error for each function that never ran.

const Props := preload("res://props.gd")
const Ran := preload("res://ran.gd")

const LEAST_FRAMES := 10
## For what waits for a training run.
const MOST_FRAMES := 100_000
const DRIVERS := "PolicyTrainer|PolicyRunner|DemonstrationRecorder"


func _initialize() -> void:
	await process_frame
	seed(1)
	Noggin.seed(1)
	Props.write_files(root)
	printerr("== done")
	var index := 0
	while FileAccess.file_exists("res://examples/%d.gd" % index):
		printerr("== example")
		await _play(load("res://examples/%d.gd" % index))
		printerr("== done")
		index += 1
	quit()


func _play(script: GDScript) -> void:
	Ran.functions.clear()
	var source := script.source_code
	for action in _found(r'"(\w+)"', " ".join(_found(r"(Input\..*)", source))):
		if not InputMap.has_action(action):
			InputMap.add_action(action)
	var scene := Node.new()
	var example: Object = script.new()
	if example is Node:
		_furnish(Props.add(scene, example), source)
	root.add_child(scene)
	for _frame in MOST_FRAMES:
		if "_last_line" not in source or "_last_line" in Ran.functions:
			break
		await process_frame
	for _frame in LEAST_FRAMES:
		await process_frame
	await _call_the_rest(example, _found(r"(?m)^func (\w+)", source))
	scene.free()


## Adds the nodes that the example names, and the agents or the driver that it needs.
func _furnish(example: Node, source: String) -> void:
	for path in _found(r"\$(\w+)", source):
		if not example.has_node(path):
			var is_class := ClassDB.class_exists(path)
			var child: Node = ClassDB.instantiate(path) if is_class else Node.new()
			Props.add(example, child).name = path
			if not is_class:
				Props.add_agents(child, Props.space(), 64)
	var has_driver := not _found("(%s)" % DRIVERS, source).is_empty()
	if example.has_method("_act"):
		if not has_driver:
			example.add_sibling(PolicyTrainer.new())
	elif has_driver and not _found(r"\$(\w+)\.add_child", source):
		Props.add_agents(example, _space_for(source), 4)


func _space_for(source: String) -> ActionSpace:
	if "SAC" in source:
		return ActionSpace.create(2)
	return ActionSpace.create(0, [2]) if "DQN" in source else Props.space()


## Calls what neither the engine nor a driver has called.
func _call_the_rest(example: Object, names: Array) -> void:
	if example is Resource and "forward" in names:
		var model := Sequential.create([example])
		model.forward(Tensor.ones([model.parameters()[0].shape[-1]])).backward()
	for method in example.get_script().get_script_method_list():
		var is_open: bool = method.name in names and method.name not in Ran.functions
		if is_open and method.name.begins_with("test_"):
			await _run_test(example, method.name)
		elif is_open and method.name != "_last_line":
			var arguments: Array = method.args.map(func(arg): return type_convert(null, arg.type))
			await example.callv(method.name, arguments)
	for function in names.filter(func(function): return function not in Ran.functions):
		push_error("%s never ran" % function)


func _run_test(suite: Node, test: String) -> void:
	suite.error_log = load("res://support/error_log.gd").new()
	OS.add_logger(suite.error_log)
	printerr("== a test's errors")
	await suite.begin_test(test)
	printerr("== end")
	OS.remove_logger(suite.error_log)
	for failure in suite.end_test():
		push_error(failure)


func _found(pattern: String, text: String) -> Array:
	return RegEx.create_from_string(pattern).search_all(text).map(func(m): return m.get_string(1))
