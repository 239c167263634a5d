extends "res://support/gmind/migration_suite.gd"


func test_one_weight() -> void:
	check_lines("layer.weights[0][1] = 2  # two", "layer.set_weight(0, 1, 2)  # two")
	check_lines("layer.gradients_w[0][1] = 2; pass", "layer.set_gradient_w(0, 1, 2); pass")
	check_lines(
		"layer.weights[0][1] *= 1 + layer.weights[1][0]",
		"layer.set_weight(0, 1, layer.get_weight(0, 1) * (1 + layer.get_weight(1, 0)))"
	)
	check_lines(
		"layer.weights[\n\t0  # row\n][1] -= \\\n\trandf()",
		"layer.set_weight(\n\t0  # row\n, 1, \\\n\tlayer.get_weight(0, 1) - randf())"
	)


func test_an_index_with_a_call_is_evaluated_once() -> void:
	check_lines(
		"layer.weights[randi()][0] += 1",
		(
			"var edited_weights: Array = layer.weights.duplicate(); "
			+ "edited_weights[randi()][0] += 1; layer.weights = edited_weights"
		)
	)


func test_a_receiver_with_a_call_is_evaluated_once() -> void:
	check_lines(
		"[t].pop_back().values.sort()",
		(
			"var edited_object: Variant = [t].pop_back(); "
			+ "var edited_values: Array = Array(edited_object.values); "
			+ "edited_values.sort(); edited_object.values = edited_values"
		)
	)


func test_edits_of_layers() -> void:
	check_lines("net.layers.append(layer)", "net.add_layer(layer)")
	check_lines("net.layers.push_front(layer)", "net.insert_layer(0, layer)")
	check_lines("net.layers.insert(1, layer)", "net.insert_layer(1, layer)")
	check_lines("net.layers[-1] = layer", "net.set_layer(-1, layer)")
	check_lines("print(net.layers.pop_back())", "print(net.remove_layer(-1))")
	check_lines("net.layers.remove_at(2)", "net.remove_layer(2)")
	check_lines("net.layers.clear()", "net.layers = []")
	check_lines_stay("net.layers = [layer]\nnet.layers[0].biases[0] = net.layers.size()")


func test_edits_of_a_tensor() -> void:
	check_lines("t.values.push_back(1)", "t.append(1)")
	check_lines("t.values.clear()", "t.values = []")
	check_lines("t.values += [1]", "t.values += PackedFloat32Array([1])")
	check_lines("t.values[0][1] = 2", "t.set_at([0, 1], 2)")
	check_lines("t.grad_funcs.append(layer)", "t.add_grad_func(layer)")
	check_lines("t.grad_funcs.clear()", "t.clear_grad_funcs()")
	check_lines_stay("t.values[0] += 1\nt.values = [1]")


func test_other_edits_go_through_a_copy_with_an_unused_name() -> void:
	check_lines(
		"var edited_values = t.values.pop_back()",
		(
			"var edited_values_2: Array = Array(t.values); "
			+ "var edited_values = edited_values_2.pop_back(); t.values = edited_values_2"
		)
	)


func test_a_copy_that_is_assigned_back_becomes_writable() -> void:
	var lines := "var rows = layer.weights%s\nrows[0][0] = 1\nlayer.weights = rows"
	check_lines(lines % "", lines % ".duplicate()")


func test_values_become_an_array_where_one_is_needed() -> void:
	check_lines("print(t.values.max())", "print(Array(t.values).max())")
	check_lines(
		"print([1] + t.values == t.values)", "print([1] + Array(t.values) == Array(t.values))"
	)
	check_lines("return t.values", "return Array(t.values)")
	check_lines(
		"var a: Array[float] = t.values",
		'var a: Array[float] = Array(Array(t.values), TYPE_FLOAT, &"", null)'
	)
	check_lines("print(t.values[0] % 2)", "print(int(t.values[0]) % 2)")
	check_lines_stay("for v in t.values: print(v, t.values, t.values[0], t.values.size())")
	check_lines_stay("var a: Array = t.values\nlayer.forward(t.values)")


func test_values_of_rows_stay_nested() -> void:
	check_lines("print(t.values[0][1])", "print(t.to_array()[0][1])")
	check_lines("for row in t.values: print(row[0])", "for row in t.to_array(): print(row[0])")
	check_lines(
		"t = Tensor.new([[1, 2]])\nprint(t.values.size())",
		"t = Tensor.create([[1, 2]])\nprint(t.to_array().size())"
	)


func test_an_inferred_result_of_forward_gets_its_type() -> void:
	check_lines("var y := layer.forward([1])", "var y: PackedFloat32Array = layer.forward([1])")
	check_lines(
		"var y := -layer.forward([1])[0]", "var y := -PackedFloat32Array(layer.forward([1]))[0]"
	)
	check_lines(
		"for y in layer.forward([1]):\n\tvar z := y * y",
		"for y in PackedFloat32Array(layer.forward([1])):\n\tvar z := y * y"
	)
	check_lines_stay("var y = layer.forward([1])\nvar z := net.forward(t)")


func test_freeing_a_sequential() -> void:
	check_lines("var n = Sequential.new()\nn.free()", "var n = Sequential.new()\nn = null")
	check_lines("if net: net.free()  # done", "if net: pass  # done")
	check_lines('net.queue_free()\nnet.call_deferred("free")', "pass\npass")
	check_lines("net\\\n\t.free()\nprint(1)", "pass\n\t\nprint(1)")
	check_lines("[net].pop_back().free()", "[net].pop_back()")
	check_lines_stay("var node = Node.new()\nnode.free()\nthing.queue_free()")


func test_a_graph_that_is_used_again_is_kept() -> void:
	check_lines("t.backward(1)\nt.backward(2)", "t.backward(1, true)\nt.backward(2)")
	check_lines("for i in 2: t.backward(1)", "for i in 2: t.backward(1, true)")
	check_lines_stay("for i in 2:\n\tt = net.forward(t)\n\tt.backward(1)")
	check_lines_stay("net.forward(t).backward(1)\nnet.forward(t).backward(1)")


func test_a_scalers_utils() -> void:
	var script := "func run(scaler: MinMaxScaler):\n\treturn %s.min_max([1])\n"
	check_project({"a.gd": script % "scaler.utl"}, {"a.gd": script % "Utils.new()"})


func test_a_tensor_grows_by_zeros() -> void:
	check_lines(
		"t.values.resize(3)",
		(
			"var edited_values: PackedFloat32Array = PackedFloat32Array(t.values); "
			+ "edited_values.resize(3); t.values = edited_values"
		)
	)


func test_a_row_that_is_assigned_back() -> void:
	check_lines(
		"var row = layer.weights[0]\nrow[0] = 1\nlayer.weights[0] = row",
		(
			"var row = layer.weights[0].duplicate()\nrow[0] = 1\n"
			+ "var edited_weights: Array = layer.weights.duplicate(); "
			+ "edited_weights[0] = row; layer.weights = edited_weights"
		)
	)
