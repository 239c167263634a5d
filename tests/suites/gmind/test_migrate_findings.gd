extends "res://support/gmind/migration_suite.gd"


func test_a_sequential_used_as_a_node() -> void:
	check_left(in_function("pass\nthing.add_child(net)"), 3, "not a Node")
	check_left(in_function("thing.add_child.call_deferred(net)"), 2, "not a Node")
	check_left(in_function('net.name = "Brain"'), 2, "`name`")
	check_left(in_function("var node: Node = net"), 2, "not a Node")
	check_left("extends Node\n@onready var net: Sequential = $Net\n", 2, "not a Node")
	check_left("extends Sequential\nfunc _process(_delta): pass\n", 2, "`_process`")
	check_left("extends Sequential\nfunc a(): get_tree().quit()\n", 2, "`get_tree`")


func test_a_sequential_on_a_node_of_a_scene() -> void:
	var scene := '[gd_scene format=3]\n\n[ext_resource type="Script" path="%s" id="1"]\n'
	for script in ["res://lib/g_mind/sequential.gd", "res://brain.gd"]:
		var game := Game.new(
			scratch_dir(), {"a.tscn": scene % script, "brain.gd": "extends Sequential"}
		)
		game.install_gmind_scripts()
		check_finding(game.plan().left, "res://a.tscn", 3, "Resource")


func test_a_sequential_as_an_autoload() -> void:
	var files := {
		"project.godot": '[autoload]\nNet="*res://net.gd"\n', "net.gd": "extends Sequential"
	}
	check_finding(Game.new(scratch_dir(), files).plan().left, "res://project.godot", 2, "`Net`")


func test_an_alias_that_is_edited() -> void:
	check_left(in_function("var v = t.values\nv[0] = 1"), 2, "alias of `values`")
	check_left(in_function("var all = net.layers\nall.append(layer)"), 2, "alias of `layers`")
	check_left(in_function("for row in layer.weights:\n\trow[0] = 1"), 2, "alias of `weights`")
	check_left(
		in_function("grow(t.values)") + "func grow(a): a.append(1)\n", 2, "alias of `values`"
	)
	check_eq(plan_for(in_function("var v = t.values\nprint(v[0])")).left, [])


func test_an_array_edited_after_it_was_handed_over() -> void:
	check_left(in_function("var a = []\nt = Tensor.new(a)\na.append(1)"), 3, "`a` is copied")
	check_eq(plan_for(in_function("var a = []\na.append(1)\nt = Tensor.new(a)")).left, [])


func test_a_receiver_of_unknown_class_is_reported_and_left_alone() -> void:
	for line in [
		"thing.values.append(1)", "thing.weights[0][0] += 1", "thing.layers[0] = t", "thing.free()"
	]:
		var plan := plan_for(in_function(line))
		check_finding(plan.left, SCRIPT, 2, "Cannot tell the class of `thing`")
		check(plan.rewrites.all(func(rewrite): return rewrite.path != SCRIPT), line)


func test_a_receiver_of_two_classes() -> void:
	check_left(in_function("for x in [net, Node.new()]: x.free()"), 2, "Cannot tell")
	var own_layer := "class Own:\n\tvar weights\n\tfunc forward(x): return x\n"
	check_left(in_function("net.layers[0].weights[0][0] = 1") + own_layer, 2, "Cannot tell")


func test_edits_with_no_equivalent() -> void:
	check_left(in_function("layer.weights.append([1])"), 2, "cannot change size")
	check_left(in_function("return t.values.pop_back()"), 2, "would be lost")


func test_what_only_gminds_scripts_had() -> void:
	check_left(in_function('print("res://lib/g_mind/tensor.gd")'), 2, "is gone")
	check_left(in_function("print(t.get_script())"), 2, "no script")
	check_left(in_function("print(ReduceLROnPlateau.Modes.keys())"), 2, "native enum")
	var tensor := "class_name Tensor\nfunc add_grad_func(_f): pass\nfunc my_norm(): pass\n"
	var game := Game.new(
		scratch_dir(), {"ai/tensor.gd": tensor, "script.gd": in_function("t.my_norm()")}
	)
	check_finding(game.plan().left, SCRIPT, 2, "`my_norm`")


func test_a_script_that_does_not_parse() -> void:
	check_left(in_function("t = Tensor.new([1])\nvar = )"), 3, "does not parse")


func test_the_factor_of_the_mse_gradient() -> void:
	var lines := "net = Sequential.new([Dense.create(2, %s, 0)])\n"
	lines += "MSELoss.new().forward(net.forward(t), t)"
	check_finding(plan_for(in_function(lines % "3")).notes, SCRIPT, 3, " 3 times")
	check_finding(plan_for(in_function(lines % "N") + "const N = 4\n").notes, SCRIPT, 3, " 4 times")
	check_finding(plan_for(in_function(lines % "thing")).notes, SCRIPT, 3, "number of outputs")
	check_eq(plan_for(in_function(lines % "1")).notes, [])


func test_other_changes_of_behaviour() -> void:
	check_finding(plan_for(in_function("net.clip_gradients()")).notes, SCRIPT, 2, "factor norm")
	check_finding(plan_for(in_function("layer.biases.fill(0)")).notes, SCRIPT, 2, "is lost")
	var loading := in_function("net = Sequential.new([Dense.create(1, 1, 1)])\nnet.load_model()")
	check_finding(plan_for(loading).notes, SCRIPT, 3, "replaces")


func test_lines_are_those_of_the_migrated_file() -> void:
	var script := "class Net extends Sequential:\n\tpass\nfunc a(b): b.add_child(Net.new([]))\n"
	var game := Game.new(scratch_dir(), {"script.gd": script})
	var line: int = game.migrate().left[0].line
	check("add_child" in game.read("script.gd").split("\n")[line - 1])
	check_eq(game.plan().left[0].line, line)
