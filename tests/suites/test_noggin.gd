extends "res://support/suite.gd"
## The statics of `Noggin`, and the conventions that hold for every class.

const Api := preload("res://support/api.gd")

const RESOURCES := """Dense Sigmoid Tanh Relu Elu Gelu Silu Softmax Flatten LeakyRelu Dropout
LayerNorm Embedding Reshape Conv2D MaxPool2D GRU LSTM Sequential MinMaxScaler StandardScaler"""
const REF_COUNTED := """Tensor MSELoss L1Loss HuberLoss BCEWithLogitsLoss CrossEntropyLoss
SGD Adam AdamW RMSProp ReduceLROnPlateau ModelTrainer"""


func test_a_seed_repeats_every_kind_of_draw():
	var draws = [7, 7, 8].map(_draw_after_seed)
	check_eq(draws[0], draws[1])
	for kind in draws[0].size():
		check(draws[0][kind] != draws[2][kind], "draw %d ignores the seed" % kind)


func test_draws_do_not_depend_on_the_thread_count():
	var original = Noggin.get_threads()
	var draws = []
	for threads in [1, 3]:
		Noggin.set_threads(threads)
		check_eq(Noggin.get_threads(), threads)
		Noggin.seed(1)
		draws.append(Tensor.randn([500_000]).values)
	Noggin.set_threads(original)
	check(draws[0] == draws[1])


func test_no_default_is_an_object_which_godot_would_warn_of_when_it_packs_a_scene():
	for type in Api.classes():
		for property in ClassDB.class_get_property_list(type, true):
			var default = ClassDB.class_get_property_default_value(type, property.name)
			check(not is_instance_valid(default), "%s.%s" % [type, property.name])


func test_version_and_kernel():
	check(RegEx.create_from_string(r"^\d+\.\d+\.\d+").search(Noggin.version()) != null)
	check(Noggin.kernel() in ["avx512", "avx2", "neon", "simd128", "scalar"], Noggin.kernel())


func test_last_error_is_cleared_by_reading():
	Tensor.ones([2]).add(Tensor.ones([3]))
	expect_error(["add"])
	check("[3]" in Noggin.last_error())
	check_eq(Noggin.last_error(), "")


func test_last_error_belongs_to_its_thread():
	Noggin.last_error()
	var thread = Thread.new()
	thread.start(_fail_and_read_the_error)
	check("add" in thread.wait_to_finish())
	expect_error(["add"])
	check_eq(Noggin.last_error(), "")


func test_every_class_has_its_base_and_can_be_made_without_arguments():
	for names in [RESOURCES, REF_COUNTED]:
		for type in names.replace("\n", " ").split(" "):
			var instance = ClassDB.instantiate(type)
			check(instance is RefCounted, type)
			check_eq(instance is Resource, names == RESOURCES, type)


func test_no_class_takes_a_name_that_games_use():
	for type in ["Agent", "Trainer", "Policy", "Population", "Utils", "Model"]:
		check(not ClassDB.class_exists(type), type)


func test_results_have_declared_types():
	var ones := Tensor.ones([2, 2])
	var model := Sequential.create([Dense.from_tensors(ones, Tensor.zeros([2]))])
	var output := model.forward(ones.matmul(ones).relu())
	var loss := MSELoss.new().forward(output, ones).item()
	var scores := model.predict([1, 2])
	check_close(loss, 9.0)
	check_close(scores, [3, 3])


func _draw_after_seed(value: int) -> Array:
	Noggin.seed(value)
	var model = Sequential.mlp([4, 4])
	return [
		Tensor.rand([8]).values,
		Tensor.randn([8]).values,
		model.get_flat_parameters(),
		model.mutated(0.1).get_flat_parameters(),
		Dropout.create(0.5).forward(Tensor.ones([64])).values,
	]


func _fail_and_read_the_error() -> String:
	Tensor.ones([2]).add(Tensor.ones([3]))
	return Noggin.last_error()
