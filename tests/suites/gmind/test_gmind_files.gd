extends "res://support/suite.gd"

const Goldens := preload("res://support/gmind/goldens.gd")

const DENSE := (
	'{"biases":[0.5],"gradients_b":[0.0],"gradients_w":[[0.0,0.0]],'
	+ '"in_features":2,"out_features":1,"type":"Dense","weights":[[1.0,2.0]]}'
)
const LEAKY := '{"inputs":[],"negative_slope":0.25,"type":"LeakyRelu"}'


func test_gminds_files_are_saved_as_they_were_loaded() -> void:
	for case in Goldens.cases("models"):
		var original := Goldens.FOLDER.path_join(case.file)
		var copy := scratch_dir().path_join("copy.gmind")
		check_eq(_loaded(original).save_model(copy), OK)
		check_close(_records(copy), _records(original), 1e-7, case.file)
		var keys := func(record): return record.keys()
		check_eq(_records(copy).map(keys), _records(original).map(keys), "the order of the keys")
		check(FileAccess.get_file_as_string(copy).ends_with("}\n"))


func test_weights_and_gradients_come_back_exactly() -> void:
	var net := Sequential.create([Dense.create_gmind(9, 17, 3), Sigmoid.new(), Dense.create(17, 1)])
	Goldens.learn(net, {"x": range(9), "y": [1]}, 1)
	net.layers[0].set_weight(0, 0, 1.1754944e-38)
	net.layers[0].set_weight(0, 1, -3.4e38)
	var path := scratch_dir().path_join("net.gmind")
	check_eq(net.save_model(path), OK)
	var properties := ["weights", "biases", "gradients_w", "gradients_b"]
	check_eq(
		Goldens.of_dense_layers(_loaded(path), properties), Goldens.of_dense_layers(net, properties)
	)


func test_godots_load_opens_them() -> void:
	var net: Sequential = load(_file((DENSE + "\n").to_utf8_buffer()))
	check_eq(net.forward(Tensor.create([1, 1])).values, [3.5])


func test_files_that_a_windows_editor_has_touched() -> void:
	var crlf := "%s\r\n%s\r\n" % [DENSE, LEAKY]
	var variants := {
		"CRLF": crlf.to_utf8_buffer(),
		"byte order mark": PackedByteArray([0xEF, 0xBB, 0xBF]) + crlf.to_utf8_buffer(),
		"no last line break": crlf.strip_edges().to_utf8_buffer(),
		"blank lines and spaces": ("\r\n%s \r\n\r\n\t%s\r\n\r\n" % [DENSE, LEAKY]).to_utf8_buffer(),
	}
	for name in variants:
		check_eq(
			_loaded(_file(variants[name])).forward(Tensor.create([-0.5, -2])).values, [-1], name
		)


func test_gminds_spelling_of_infinity() -> void:
	var net := _loaded(_file(DENSE.replace("1.0,2.0", "1e99999,-1e99999").to_utf8_buffer()))
	check_eq(net.layers[0].weights, [[INF, -INF]])


func test_a_damaged_line_is_an_error_with_its_number_and_changes_nothing() -> void:
	var damaged_lines := [
		DENSE.left(40),
		"[1, 2]",
		'{"type":"Transformer"}',
		DENSE.replace('"biases":[0.5],', ""),
		DENSE.replace("[[1.0,2.0]]", "[[1.0]]"),
		DENSE.replace("[[1.0,2.0]]", '[[1.0,"two"]]'),
		DENSE.replace('"in_features":2', '"in_features":-2'),
	]
	var layer := Sigmoid.new()
	var net := Sequential.create([layer])
	for line in damaged_lines:
		var text := "\n".join([LEAKY, "", line, LEAKY])
		check(net.load_model(_file(text.to_utf8_buffer())) != OK, line)
		expect_error(["line 3"])
		check_eq(net.layers, [layer], line)


func _file(bytes: PackedByteArray) -> String:
	var path := scratch_dir().path_join("model.gmind")
	FileAccess.open(path, FileAccess.WRITE).store_buffer(bytes)
	return path


func _loaded(path: String) -> Sequential:
	var net := Sequential.new()
	check_eq(net.load_model(path), OK, path)
	return net


func _records(path: String) -> Array:
	var lines := Array(FileAccess.get_file_as_string(path).split("\n", false))
	return lines.map(func(line): return JSON.parse_string(line))
