extends "res://support/gmind/migration_suite.gd"
## Each case has `{edit}` where a Sequential gets a layer, which takes knowing its class.

const BEFORE := {"edit": "layers.append(null)"}
const AFTER := {"edit": "add_layer(null)"}


func test_locals() -> void:
	_check_found(in_function("var a := Sequential.new()\nvar b\nb = a if t else null\nb.{edit}"))
	_check_found(in_function("(thing as Sequential).{edit}"))


func test_is_tests() -> void:
	_check_found(in_function("if t and thing is Sequential:\n\tthing.{edit}"))
	_check_found(in_function("if not thing is Sequential:\n\treturn\nthing.{edit}"))


func test_arguments_and_results() -> void:
	_check_found("func a(x): x.{edit}\nfunc b(): a(c())\nfunc c(): return Sequential.new()\n")
	_check_found("func a(x) -> Sequential: return x\nfunc b(): a(null).{edit}\n")


func test_containers() -> void:
	_check_found("var all: Array[Sequential]\nfunc a():\n\tfor n in all: n.{edit}\n")
	_check_found(in_function("var all = []\nall.append({net = net, score = t})\nall[0].net.{edit}"))
	_check_found(in_function('var all = {}\nall["best"] = [net]\nall.best.front().{edit}'))


func test_lambdas() -> void:
	_check_found(in_function("[net].map(func(n): n.{edit})"))
	_check_found(in_function("[net].map(func(n):\n\tif n:\n\t\tn.{edit}\n)\nnet.{edit}"))
	_check_found(in_function("var grow = func(n):\n\tn.{edit}\ngrow.call(net)"))


func test_match_and_accessors() -> void:
	_check_found(
		in_function(
			'match thing:\n\t[1, var x, ..] when x: net.{edit}\n\t{"a"}, _:\n\t\tnet.{edit}'
		)
	)
	_check_found("var net: Sequential:\n\tset(value):\n\t\tnet = value\n\t\tnet.{edit}\n")


func test_subclasses_and_inner_classes() -> void:
	_check_found("extends Sequential\nfunc a():\n\t{edit}\n\tself.{edit}\n")
	_check_found(
		"class A:\n\tvar net = Sequential.new()\nclass B extends A:\n\tfunc a(): net.{edit}\n"
	)


func test_members_of_other_scripts() -> void:
	var others := {
		"agent.gd": "class_name Agent extends Node\nvar brain\nfunc _init(b): brain = b\n",
		"hub.gd": "extends Node\nvar net = Sequential.new()\nvar first = Agent.new(net)\n",
		"project.godot": '[autoload]\nHub="*res://hub.gd"\n',
	}
	var script := (
		"extends Node\nfunc a(agent: Agent):\n\tagent.brain.{edit}\n\tHub.net.{edit}\n"
		+ '\t$Pen/Agent.brain.{edit}\n\tpreload("hub.gd").new().net.{edit}\n'
	)
	check_project(others.merged({"a.gd": script.format(BEFORE)}), {"a.gd": script.format(AFTER)})


func test_loops_over_layers() -> void:
	check_lines(
		'for l in net.layers:\n\tif "weights" in l: l.weights[0][0] = 1',
		'for l in net.layers:\n\tif "weights" in l: l.set_weight(0, 0, 1)'
	)


func test_namesakes_in_other_classes_stay() -> void:
	var script := (
		"class Cake:\n\tvar layers = []\n\tvar values = []\n\tfunc a(): layers.append(1)\n"
		+ "var net = Sequential.new()\nfunc a():\n\tvar net = Cake.new()\n\tnet.layers.append(1)\n"
		+ '\tvar table = {"values": []}\n\ttable.values.append(net.values.max())\n'
	)
	check_script(script, script)


func test_a_chain_through_many_scripts_against_their_order() -> void:
	var files := {
		"link_0.gd": "class_name Link0\nstatic var net = Link1.net\nfunc a(): net.{edit}\n"
	}
	for index in range(1, 60):
		files["link_%d.gd" % index] = (
			"class_name Link%d\nstatic var net = Link%d.net\n" % [index, index + 1]
		)
	files["link_60.gd"] = "class_name Link60\nstatic var net = Sequential.new()\n"
	var after := {"link_0.gd": files["link_0.gd"].format(AFTER)}
	files["link_0.gd"] = files["link_0.gd"].format(BEFORE)
	check_project(files, after)


func _check_found(script: String) -> void:
	check_script(script.format(BEFORE), script.format(AFTER))
