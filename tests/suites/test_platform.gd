extends "res://support/suite.gd"
## What differs from one platform to another. `cargo xtask test --on PLATFORM` runs this on each.
## `files/test_released_formats.gd` checks there that policies from Linux make the same choices.

const ALSO_IN_EXPORT := true


func test_the_kernel_is_one_of_this_processors() -> void:
	var kernels := {x86_64 = ["avx512", "avx2"], arm64 = ["neon"], wasm32 = ["simd128"]}
	var asked := OS.get_environment("NOGGIN_KERNEL")
	check(Noggin.kernel() in kernels[Engine.get_architecture_name()] + [asked], Noggin.kernel())


func test_paths_may_have_spaces_and_any_alphabet() -> void:
	var model := Sequential.mlp([2, 1])
	var paths := [scratch_dir() + "/my models/Мозг 脳 é.safetensors"]
	if OS.get_name() == "Windows":
		paths.append(paths[0].replace("/", "\\").replace("my models", "by backslashes"))
	for path in paths:
		check_eq(model.save_model(path), OK, path)
		check(FileAccess.file_exists(path.replace("\\", "/")), path)
		check_eq(Sequential.from_file(path).predict([1, 2]), model.predict([1, 2]), path)


func test_a_file_that_is_open_is_replaced_whole_or_not_at_all() -> void:
	var path := scratch_dir().path_join("open.safetensors")
	var models := [Sequential.mlp([2, 1]), Sequential.mlp([2, 3])]
	models[0].save_model(path)
	var reader := FileAccess.open(path, FileAccess.READ)
	var is_replaced: bool = models[1].save_model(path) == OK
	if not is_replaced:
		check_eq(OS.get_name(), "Windows")
		expect_error(["another program may have it open"])
	reader.close()
	check_eq(Sequential.from_file(path).predict([1, 2]), models[int(is_replaced)].predict([1, 2]))
	check_eq(models[1].save_model(path), OK)
	var folder := DirAccess.open(path.get_base_dir())
	folder.include_hidden = true
	check_eq(Array(folder.get_files()), ["open.safetensors"])


func test_frames_go_on_while_a_trainer_works() -> void:
	var model := Sequential.mlp([8, 64, 1])
	var trainer := ModelTrainer.create(model, MSELoss.new(), Adam.create(model.parameters()))
	var epochs := []
	trainer.epochs = 1_000_000
	trainer.epoch_finished.connect(func(epoch, _metrics): epochs.append(epoch))
	var x := Tensor.rand([2000, 8])
	check_eq(trainer.start(x, x.mean(1, true)), OK)
	while epochs.size() < 3:
		await get_tree().process_frame
	check(trainer.is_running())
	trainer.stop()
	var history: Dictionary = await trainer.finished
	check(not trainer.is_running() and history.loss[-1] < history.loss[0])
	check_eq(epochs.slice(0, 3), [1, 2, 3])
