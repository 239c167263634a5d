extends "res://support/suite.gd"

const ReferenceCase := preload("res://support/reference_case.gd")
const SafetensorsFile := preload("res://support/safetensors_file.gd")
const SampleModels := preload("res://support/sample_models.gd")
const ScaleLayer := preload("res://fixtures/models/scale_layer.gd")


func test_every_layer_comes_back_exact_by_every_route():
	for sample in SampleModels.all().values():
		var path = _saved(sample.model)
		var replaced = Sequential.mlp([1, 1])
		check_eq(replaced.load_model(path), OK)
		var from_bytes = Sequential.new()
		check_eq(from_bytes.load_bytes(sample.model.to_bytes()), OK)
		for loaded in [replaced, from_bytes, Sequential.from_file(path), load(path)]:
			check_eq(loaded.summary(), sample.model.summary())
			check_eq(loaded.state_dict(), sample.model.state_dict())
			check_eq(loaded.predict(sample.input), sample.model.predict(sample.input))
			check(loaded.parameters().all(func(parameter): return parameter.requires_grad))


func test_our_file_holds_the_same_tensors_as_the_one_pytorch_wrote():
	var cases = ReferenceCase.all_in("files").filter(func(case): return "f32" in case.record.file)
	check_eq(cases.size(), 3)
	for case in cases:
		var theirs = SafetensorsFile.new(ReferenceCase.DATA + case.record.file)
		check_eq(SafetensorsFile.new(_saved(case.model)).tensors(), theirs.tensors(), case.title)


func test_user_data_is_saved_with_the_model():
	var model = Sequential.mlp([1, 1])
	model.user_data = {"level": 3, "name": "Zoë", "best": [0.1, null, {"won": true}]}
	check_eq(Sequential.from_file(_saved(model)).user_data, model.user_data)


func test_every_kind_of_path_works_and_missing_folders_are_made():
	var model = Sequential.mlp([2, 2])
	var folder = "saved-%d" % OS.get_process_id()
	var in_the_project = [] if OS.has_feature("template") else ["res://.godot", ".godot"]
	for root in in_the_project + ["user://", scratch_dir()]:
		var path = root.path_join(folder).path_join("new földer/model.safetensors")
		check_eq(model.save_model(path), OK, path)
		check_eq(Sequential.from_file(path).state_dict(), model.state_dict(), path)
		for made in [path, path.get_base_dir(), root.path_join(folder)]:
			check_eq(DirAccess.remove_absolute(made), OK, made)


func test_from_file_reads_again_where_load_caches():
	var path = _saved(Sequential.mlp([2, 2]))
	var cached = load(path)
	var newer = Sequential.mlp([2, 3])
	newer.save_model(path)
	check(load(path) == cached)
	check_eq(Sequential.from_file(path).state_dict(), newer.state_dict())


func test_a_refused_save_leaves_the_old_file():
	var path = _saved(Sequential.mlp([2, 2]))
	var before = FileAccess.get_file_as_bytes(path)
	var scripted = Sequential.create([Dense.create(2, 2), ScaleLayer.new()])
	check(scripted.save_model(path) != OK)
	expect_error(["save_model", "scale_layer"])
	check(Sequential.mlp([2, 2]).save_model(path.path_join("inside.safetensors")) != OK)
	expect_error(["save_model", "inside.safetensors"])
	check(Sequential.mlp([2, 2]).save_model(path + ".txt") != OK)
	expect_error(["save_model", ".safetensors"])
	check(FileAccess.get_file_as_bytes(path) == before)
	check_eq(DirAccess.get_files_at(path.get_base_dir()), [path.get_file()])


func test_a_missing_file_leaves_the_model():
	var path = scratch_dir().path_join("missing.safetensors")
	var model = Sequential.mlp([2, 2])
	check_eq(model.load_model(path), ERR_FILE_NOT_FOUND)
	expect_error(["load_model", "missing.safetensors"])
	check_eq(model.layers.size(), 1)
	expect_invalid(Sequential.from_file(path), ["from_file", "missing.safetensors"])


func test_a_model_that_a_failed_load_left_empty_does_not_run():
	var empty = Sequential.new()
	empty.load_model(scratch_dir().path_join("missing.safetensors"))
	expect_error(["missing.safetensors"])
	for model in [empty, Sequential.create([Dense.create(2, 2), empty])]:
		check_eq(model.predict([1, 2]), [])
		expect_error(["predict", "has no layers"])
		expect_invalid(model.forward(Tensor.ones([2])), ["forward", "has no layers"])


func test_damaged_bytes_leave_the_model():
	var model = Sequential.mlp([2, 2])
	var before = model.state_dict()
	var path = _saved(Sequential.mlp([3, 5, 1]))
	var bytes = FileAccess.get_file_as_bytes(path)
	var endless_header = bytes.duplicate()
	endless_header.encode_u64(0, 1 << 60)
	var renamed = SafetensorsFile.new(path)
	renamed.header_text = renamed.header_text.replace("2.bias", "2.bass")
	var cut = [0, 4, 30, bytes.size() - 1].map(func(length): return bytes.slice(0, length))
	for damaged in cut + [endless_header, renamed.to_bytes()]:
		check(model.load_bytes(damaged) != OK)
		expect_error(["load_bytes"])
		check_eq(model.state_dict(), before)


func test_a_file_from_a_newer_version_says_so():
	var file = SafetensorsFile.new(_saved(Sequential.mlp([2, 2])))
	var version = RegEx.create_from_string(r'(version[\\":\s]+)\d+')
	file.header_text = version.sub(file.header_text, "${1}999", true)
	check(Sequential.new().load_bytes(file.to_bytes()) != OK)
	expect_error(["newer", 999])


func test_a_file_of_bare_tensors_points_to_load_state_dict():
	check(Sequential.new().load_model(ReferenceCase.DATA + "mlp_f32.safetensors") != OK)
	expect_error(["load_model", "load_state_dict"])


func test_files_that_can_carry_scripts_are_refused():
	for extension in ["tres", "res"]:
		var path = scratch_dir().path_join("model." + extension)
		check_eq(ResourceSaver.save(Sequential.mlp([2, 2]), path), OK)
		expect_invalid(Sequential.from_file(path), ["from_file", "." + extension])
		check(Sequential.new().load_model(path) != OK)
		expect_error(["load_model", "." + extension])


func _saved(model) -> String:
	var path = scratch_dir().path_join("model.safetensors")
	check_eq(model.save_model(path), OK)
	return path
