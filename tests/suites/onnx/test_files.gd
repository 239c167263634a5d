extends "res://support/onnx_suite.gd"

const SAMPLE := [1, 2, 3, 4]


## A model that adds two numbers from the file at `location`, which has at most 16 characters.
func with_data_at(folder, location):
	var bytes = FileAccess.get_file_as_bytes(FIXTURES + "outside.onnx").hex_encode()
	var padded = location.rpad(16, "_").to_ascii_buffer().hex_encode()
	var path = write_file(
		folder.path_join("model.onnx"), bytes.replace("40".repeat(16), padded).hex_decode()
	)
	return OnnxModel.from_file(path)


func write_data(path):
	return write_file(path, PackedFloat32Array([10, 20]).to_byte_array())


func test_data_files_may_lie_in_the_folder_or_below():
	var folder = scratch_dir()
	write_data(folder.path_join("weights/data_001"))
	check_eq(with_data_at(folder, "weights/data_001").predict([1, 2]), [11, 22])
	check_eq(with_data_at(folder, "weights\\data_001").predict([1, 2]), [11, 22])
	expect_invalid(with_data_at(folder, "weights/data_002"), ["weights/data_002", "no such file"])


func test_data_files_outside_the_folder_are_refused():
	var folder = scratch_dir().path_join("models")
	var secret = write_data(folder.path_join("../private_notes").simplify_path())
	for location in ["../private_notes", "..\\private_notes", "a/../../x", "/x", "user://x", "C:x"]:
		expect_invalid(with_data_at(folder, location), ["own folder"])
	# Windows may refuse, and Wine reports success without making one.
	var link = folder.path_join("a_link_that_goes")
	DirAccess.open(folder).create_link(secret, link)
	if OS.get_name() != "Windows" or FileAccess.file_exists(link):
		expect_invalid(with_data_at(folder, "a_link_that_goes"), ["link", "own folder"])


func test_short_data_is_refused():
	var folder = scratch_dir()
	var model := FileAccess.get_file_as_bytes(FIXTURES + "dense.onnx")
	FileAccess.open(folder.path_join("dense.onnx"), FileAccess.WRITE).store_buffer(model)
	write_data(folder.path_join("dense.weights"))
	expect_invalid(
		OnnxModel.from_file(folder.path_join("dense.onnx")), ["past the end", "dense.weights"]
	)


func test_saving_gathers_the_weights_into_one_file():
	var path = scratch_dir().path_join("whole.onnx")
	check_eq(fixture("dense").save_model(path), OK)
	check_eq(OnnxModel.from_file(path).predict(SAMPLE), fixture("dense").predict(SAMPLE))


func test_a_resource_stores_the_graph():
	for extension in ["tres", "res"]:
		var path = scratch_dir().path_join("model." + extension)
		check_eq(fixture("dense").save_model(path), OK)
		check_eq(load(path).predict(SAMPLE), fixture("dense").predict(SAMPLE))
		expect_invalid(OnnxModel.from_file(path), ["can carry scripts"])
	check_eq(fixture("dense").duplicate().predict(SAMPLE), fixture("dense").predict(SAMPLE))


func test_files_that_are_no_models_are_refused():
	var path = scratch_dir().path_join("model.onnx")
	expect_invalid(OnnxModel.from_file(path), ["no such file"])
	for text in ["", "<html>"]:
		expect_invalid(
			OnnxModel.from_file(write_file(path, text.to_utf8_buffer())), ["not an ONNX"]
		)
	write_file(path, "version https://git-lfs.example/spec".to_utf8_buffer())
	expect_invalid(OnnxModel.from_file(path), ["Git LFS"])
	# A graph that claims to have 2^56 bytes.
	write_file(path, "3affffffffffffff7f".hex_decode())
	var invalid = OnnxModel.from_file(path)
	expect_invalid(invalid, ["damaged"])
	check_eq(invalid.predict(SAMPLE), [])
	check(not invalid.to_sequential().is_valid())


func test_damaged_files_load_or_log_one_error():
	var path = scratch_dir().path_join("model.onnx")
	var random = RandomNumberGenerator.new()
	random.seed = 1
	for name in ["image", "recurrent", "transformer"]:
		var whole = FileAccess.get_file_as_bytes(FIXTURES + name + ".onnx")
		for attempt in 150:
			var bytes = whole.duplicate()
			bytes[random.randi() % bytes.size()] = random.randi() % 256
			if attempt % 10 == 0:
				bytes.resize(random.randi() % bytes.size())
			if not OnnxModel.from_file(write_file(path, bytes)).is_valid():
				expect_error(["model.onnx"])
