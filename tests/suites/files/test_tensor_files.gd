extends "res://support/suite.gd"


func test_tensors_of_every_dtype_and_layout_come_back_exact():
	var tensors = {
		"floats": Tensor.create([0.1, NAN, -INF]),
		"doubles": Tensor.create([0.1], Tensor.FLOAT64),
		"integers": Tensor.create([[-3, 1 << 40]], Tensor.INT64),
		"flags": Tensor.create([true, false], Tensor.BOOL),
		"view": Tensor.randn([2, 3]).transpose(),
		"scalar": Tensor.create(2),
		"empty": Tensor.zeros([0, 3]),
	}
	var path = scratch_dir().path_join("new/tensors.safetensors")
	check_eq(Noggin.save_tensors(path, tensors), OK)
	var loaded = Noggin.load_tensors(path)
	check_eq(loaded, tensors)
	for key in tensors:
		check_eq(loaded[key].dtype, tensors[key].dtype, key)


func test_only_tensors_are_saved():
	var path = scratch_dir().path_join("tensors.safetensors")
	check(Noggin.save_tensors(path, {"score": "high"}) != OK)
	expect_error(["save_tensors", "score", "String"])
	check(not FileAccess.file_exists(path))


func test_a_missing_or_foreign_file_gives_nothing():
	var path = scratch_dir().path_join("tensors.safetensors")
	check_eq(Noggin.load_tensors(path), {})
	expect_error(["load_tensors", "tensors.safetensors"])
	FileAccess.open(path, FileAccess.WRITE).store_line("These are not the tensors.")
	check_eq(Noggin.load_tensors(path), {})
	expect_error(["load_tensors", "tensors.safetensors"])
