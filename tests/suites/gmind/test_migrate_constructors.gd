extends "res://support/gmind/migration_suite.gd"


func test_new_with_arguments_becomes_create() -> void:
	check_lines("t = Tensor.new([1], [])", "t = Tensor.create([1], [])")
	check_lines(
		"net = Sequential.new([LeakyRelu.new(0.1), Sigmoid.new([1])])",
		"net = Sequential.create([LeakyRelu.create(0.1), Sigmoid.create([1])])"
	)
	check_lines("print([[1]].map(Tensor.new))", "print([[1]].map(Tensor.create))")
	check_lines_stay("print(Tensor.new(), MSELoss.new( ), Dense.new(), Sigmoid.new(\n\t# none\n))")


func test_dense_keeps_gminds_starting_weights() -> void:
	check_lines(
		"layer = Dense.create(1, max(2, 3), 4)", "layer = Dense.create_gmind(1, max(2, 3), 4)"
	)
	check_lines_stay("layer = Dense.create(1, 2)")


func test_strings_and_comments_stay() -> void:
	check_lines_stay('# Tensor.new([1])\nprint("Tensor.new([1]) \\" net.free()", \'net.free()\')')
	check_lines_stay(
		'print("""\nt.values.append(1) " \n""", r"\\" Tensor.new([1])", &"net.free()")'
	)
	check_lines('print("#", Tensor.new([1]))  # "', 'print("#", Tensor.create([1]))  # "')


func test_calls_across_lines() -> void:
	check_lines(
		"t = Tensor \\\n\t.new(  # why (\n\t\t[1],\n\t)",
		"t = Tensor \\\n\t.create(  # why (\n\t\t[1],\n\t)"
	)


func test_a_scheduler_keeps_subtracting() -> void:
	check_lines(
		"var s := ReduceLROnPlateau.new(3)  # slow",
		"var s := ReduceLROnPlateau.create(3); s.subtracts = true  # slow"
	)
	check_lines(
		"if t: thing.s = ReduceLROnPlateau.new()",
		"if t: thing.s = ReduceLROnPlateau.create(); thing.s.subtracts = true"
	)
	check_script(
		"var s = ReduceLROnPlateau.new(2)\n", "var s = ReduceLROnPlateau.create(2).subtracting()\n"
	)


func test_super_becomes_initialize() -> void:
	var script := "extends %s\nfunc _init():\n\t%s\n"
	for case in [
		["Sequential", "super([])", "initialize([])"],
		["LeakyRelu", "super._init(0.2)", "initialize(0.2)"],
		["ReduceLROnPlateau", "super(3)", "initialize(3); subtracts = true"],
		["MSELoss", "super()", "pass"],
	]:
		check_script(script % [case[0], case[1]], script % [case[0], case[2]])


func test_super_stays_where_a_script_is_the_base() -> void:
	var script := (
		"class A extends Tensor:\n\tfunc _init(x): %s(x)\n"
		+ "class B extends A:\n\tfunc _init(): super([1])\n"
		+ "var a = A.new([2])\n"
	)
	check_script(script % "super", script % "initialize")


func test_a_subclass_gets_the_constructor_that_it_inherited() -> void:
	var script := "class Net extends Sequential:\n  var age\n%svar net = Net.new([])\n"
	var constructor := "\n\n  func _init(p_layers: Variant = []) -> void:\n    initialize(p_layers)\n"
	check_script(script % "", script % constructor)


func test_scripts_named_by_path_or_uid() -> void:
	check_lines('t = load("res://lib/g_mind/tensor.gd").new([1])', "t = Tensor.create([1])")
	check_script('extends "lib/g_mind/sequential.gd"\n', "extends Sequential\n")
	check_script(
		'const T = preload("uid://b4tensor1x2y3")\nvar t: T = T.new([1])\n',
		"\nvar t: Tensor = Tensor.create([1])\n"
	)
	check_script(
		'const Tensor = preload("res://lib/g_mind/tensor.gd")\nvar t := Tensor.new([1])\n',
		"\nvar t := Tensor.create([1])\n"
	)


func test_classes_kept_in_variables_and_constants() -> void:
	check_script(
		"const KINDS = [Sigmoid, LeakyRelu]\nvar layer = KINDS[1].new(0.5)\n",
		"static var KINDS = [Sigmoid, LeakyRelu]\nvar layer = KINDS[1].create(0.5)\n"
	)


func test_a_class_that_would_hide_a_native_one_is_renamed() -> void:
	check_project(
		{"relu.gd": "class_name Relu\n", "use.gd": 'var a: Relu = Relu.new()\nvar b = "Relu"\n'},
		{
			"relu.gd": "class_name CustomRelu\n",
			"use.gd": 'var a: CustomRelu = CustomRelu.new()\nvar b = "Relu"\n',
		}
	)


func test_a_member_that_the_native_base_has_is_renamed() -> void:
	var script := (
		"class Net extends Sequential:\n\tfunc {0}(a, b): return {0}(b, a)\n"
		+ "func run(net: Net, thing):\n\tnet.{0}(1, 2)\n\tthing.{0}(1, 2)\n"
	)
	check_script(script.format(["predict"]), script.format(["custom_predict"]))


func test_an_override_of_forward_still_runs() -> void:
	var script := "extends Sequential\nfunc %s(x: Tensor) -> Tensor:\n\treturn %s(x)\n"
	var relay := (
		'\n\n@warning_ignore("native_method_override")\n'
		+ "func forward(x: Variant) -> Tensor:\n\treturn custom_forward(x)\n"
	)
	check_script(
		script % ["forward", "super"], script % ["custom_forward", "super.forward"] + relay
	)
