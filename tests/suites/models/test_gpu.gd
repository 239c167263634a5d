extends "res://support/suite.gd"
## The GPU as a game uses it. Its numbers are checked in Rust.

const ALSO_IN_EXPORT := true


func test_devices_are_listed_and_described() -> void:
	check_eq(Noggin.devices()[0], "cpu")
	for device in Noggin.devices():
		check(Noggin.device_info(device).has_all(["name", "kind"]))
		check_eq(Tensor.ones([1]).to(device.to_upper()).device, device)
	expect_invalid(Tensor.ones([1]).to("cuda"), ["Tensor.to", "cuda", "gpu"])
	expect_invalid(Tensor.ones([1]).to("gpu:99"), ["Tensor.to", "there is no"])


func test_a_training_loop_changes_by_its_calls_of_to() -> void:
	if not _has_gpu():
		return
	var weights := []
	for device in ["cpu", "gpu"]:
		Noggin.seed(1)
		var model := Sequential.mlp([2, 8, 1])
		var optimizer := Adam.create(model.parameters(), 0.01)
		check_eq(model.to(device), model)
		for step in 20:
			optimizer.zero_grad()
			MSELoss.new().forward(model.forward([[0, 1], [1, 1]]), [[1], [0]]).backward()
			model.clip_gradients(0.5)
			optimizer.step()
		weights.append([model.get_flat_parameters(), model.predict([0, 1])])
	check_close(weights[1], weights[0], 1e-4)


func test_gradients_come_back_and_mixing_devices_names_both() -> void:
	if not _has_gpu():
		return
	var x := Tensor.create([1, 2]).with_grad()
	var moved := x.to("gpu")
	moved.mul([3, 4]).add(moved.ones_like()).backward()
	check_eq([x.grad.device, x.grad.values], ["cpu", [3, 4]])
	expect_invalid(moved.add(x), ["Tensor.add", "cpu", "gpu:0"])
	expect_invalid(Sequential.mlp([2, 1]).to("gpu").forward(x), ["cpu", "gpu:0"])
	expect_invalid(Sequential.mlp([2, 1]).quantized().to("gpu"), ["8-bit", "CPU"])


func test_a_tensor_on_a_gpu_is_edited_and_read_like_any() -> void:
	if not _has_gpu():
		return
	var x := Tensor.create([[1, 2]]).to("gpu")
	var earlier := x.duplicate()
	x.append([3, 4])
	x.set_at([0, 1], 9)
	check_eq([x.to_array(), x.at([1, 0]), earlier.values], [[[1, 9], [3, 4]], 3, [1, 2]])
	x.values = PackedFloat32Array([5, 6, 7, 8])
	check_eq([str(x), x.device], ["Tensor(values=[[5.0, 6.0], [7.0, 8.0]])", "gpu:0"])
	check_eq(Tensor.where(x.gt(6), x, [0, 1]).argmax().to_array(), [1, 1])


func test_files_and_copies_are_the_same_from_any_device() -> void:
	if not _has_gpu():
		return
	var layers := [Conv2D.create(1, 2, 2), BatchNorm.create(2), Flatten.new(), Dense.create(8, 2)]
	var model := Sequential.create([Reshape.create([1, 3, 3])] + layers)
	var sample := Tensor.rand([9]).values
	var expected := model.predict(sample)
	var folder := scratch_dir()
	for extension in ["safetensors", "onnx", "res"]:
		var paths := ["cpu", "gpu"].map(func(it): return "%s/%s.%s" % [folder, it, extension])
		for path in paths:
			model.to(path.get_file().get_basename())
			check_eq(_save(model, path), OK)
		if extension != "res":
			check_eq(FileAccess.get_file_as_bytes(paths[1]), FileAccess.get_file_as_bytes(paths[0]))
	var copies := [load(folder + "/gpu.res"), model.clone(), model.mutated(0.0), model.quantized()]
	for copy in copies:
		check_close(copy.predict(sample), expected, 0.05)
	check_eq(copies.map(func(it): return it.get_device()), ["cpu", "gpu:0", "gpu:0", "cpu"])


func test_a_trainer_takes_the_model_to_its_device_and_back() -> void:
	if not _has_gpu():
		return
	var model := Sequential.create([StandardScaler.new(), Sequential.mlp([2, 16, 2])])
	var optimizer := Adam.create(model.parameters(), 0.05)
	var trainer := ModelTrainer.create(model, CrossEntropyLoss.new(), optimizer)
	var x := Tensor.randn([128, 2])
	var before: int = Noggin.device_info("gpu").dispatches
	trainer.device = "gpu"
	trainer.epochs = 10
	check_eq(trainer.start(x, x.argmax()), OK)
	while trainer.is_running():
		check_eq(model.predict([1, 2]).size(), 2)
		await get_tree().process_frame
	check(Noggin.device_info("gpu").dispatches > before)
	check_eq(model.get_device(), "cpu")
	check(trainer.evaluate(x, x.argmax()).accuracy > 0.9)


func test_auto_never_takes_a_gpu_for_a_small_network_or_a_software_one() -> void:
	if not _has_gpu():
		return
	var is_software: bool = Noggin.device_info("gpu").kind == "software"
	var before: int = Noggin.device_info("gpu").dispatches
	for width in [8, 1500] if is_software else [8]:
		var model := Sequential.mlp([2, width, width, 1])
		var trainer := ModelTrainer.create(
			model, MSELoss.new(), SGD.create(model.parameters(), 1e-4)
		)
		trainer.device = "auto"
		trainer.epochs = 1
		check_eq(trainer.fit(Tensor.rand([64, 2]), Tensor.rand([64, 1])).loss.size(), 1)
	check_eq(Noggin.device_info("gpu").dispatches, before)


func test_a_wrong_device_leaves_a_setting_as_it_was() -> void:
	var node: PolicyTrainer = PolicyTrainer.new()
	add_child(node)
	for trainer in [ModelTrainer.new(), BehaviorCloning.new(), node]:
		trainer.device = " Auto"
		trainer.device = "cuda"
		expect_error(["cuda"])
		check_eq(trainer.device, "auto")


func _has_gpu() -> bool:
	if Noggin.devices().size() == 1:
		skip("there is no GPU, and no lavapipe")
	return Noggin.devices().size() > 1


func _save(model: Sequential, path: String) -> Error:
	if path.ends_with(".res"):
		return ResourceSaver.save(model, path)
	return model.save_model(path)
