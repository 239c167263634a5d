extends "res://support/suite.gd"


func test_create_takes_numbers_and_nested_arrays():
	check_eq(Tensor.create(2.5).shape, [])
	check_eq(Tensor.create(2.5).item(), 2.5)
	check_eq(Tensor.create([]).shape, [0])
	check_eq(Tensor.create([[], []]).shape, [2, 0])
	check_eq(Tensor.create([[[1, 2]], [[3, 4.5]]]), [[[1, 2]], [[3, 4.5]]])
	check_eq(Tensor.create([PackedFloat32Array([1, 2]), [3, 4]]), [[1, 2], [3, 4]])


func test_create_takes_every_numeric_list_and_defaults_to_float32():
	var typed: Array[float] = [1.0, 2.0]
	for values in [
		[1, 2],
		typed,
		PackedByteArray([1, 2]),
		PackedInt32Array([1, 2]),
		PackedInt64Array([1, 2]),
		PackedFloat32Array([1, 2]),
		PackedFloat64Array([1, 2]),
	]:
		check_eq(Tensor.create(values), [1, 2], type_string(typeof(values)))
		check_eq(Tensor.create(values).dtype, Tensor.FLOAT32)


func test_create_takes_vectors_and_colours():
	check_eq(Tensor.create(Vector2(1, 2)), [1, 2])
	check_eq(Tensor.create(Vector3i(1, 2, 3)), [1, 2, 3])
	check_eq(Tensor.create(Vector4(1, 2, 3, 4)), [1, 2, 3, 4])
	check_eq(Tensor.create(Color(1, 0.5, 0.25)), [1, 0.5, 0.25, 1])
	check_eq(Tensor.create([Vector2(1, 2), Vector2(3, 4)]), [[1, 2], [3, 4]])
	check_eq(Tensor.create(PackedVector3Array([Vector3(1, 2, 3)])), [[1, 2, 3]])


func test_each_dtype_keeps_its_precision():
	var beyond_doubles = (1 << 53) + 1
	var integers = Tensor.create([beyond_doubles], Tensor.INT64)
	check(integers.add(2).to_packedint64array()[0] == beyond_doubles + 2)
	check_eq(Tensor.create([0.1], Tensor.FLOAT64).item(), 0.1)
	check_eq(Tensor.create([0.1]).item(), PackedFloat32Array([0.1])[0])
	check_eq(Tensor.create([true, false], Tensor.BOOL), [1, 0])


func test_from_packed_follows_the_array():
	for pair in [
		[PackedFloat32Array([1, 2, 3, 4]), Tensor.FLOAT32],
		[PackedFloat64Array([1, 2, 3, 4]), Tensor.FLOAT64],
		[PackedInt64Array([1, 2, 3, 4]), Tensor.INT64],
	]:
		var tensor = Tensor.from_packed(pair[0], [2, 2])
		pair[0][0] = 9
		check_eq(tensor, [[1, 2], [3, 4]])
		check_eq(tensor.dtype, pair[1])


func test_an_image_becomes_channels_by_height_by_width_and_back():
	var image = Image.create_empty(3, 2, false, Image.FORMAT_RGB8)
	image.set_pixel(2, 1, Color8(255, 51, 0))
	var tensor = Tensor.from_image(image)
	check_eq(tensor.shape, [3, 2, 3])
	check_close([tensor.at([0, 1, 2]), tensor.at([1, 1, 2]), tensor.sum().item()], [1, 0.2, 1.2])
	check_eq(tensor.to_image().get_size(), Vector2i(3, 2))
	check_close(Tensor.from_image(tensor.to_image()), tensor)


func test_filled_tensors():
	check_eq(Tensor.zeros([1, 2]), [[0, 0]])
	check_eq(Tensor.ones([]).item(), 1)
	check_eq(Tensor.full([2], 7, Tensor.INT64), [7, 7])
	check_eq(Tensor.eye(2), [[1, 0], [0, 1]])
	for dtype in [Tensor.FLOAT32, Tensor.FLOAT64, Tensor.INT64, Tensor.BOOL]:
		check_eq(Tensor.zeros([2], dtype).dtype, dtype)
		check_eq(Tensor.ones([2], dtype).ones_like().dtype, dtype)


func test_ranges():
	check_eq(Tensor.arange(0, 3), [0, 1, 2])
	check_eq(Tensor.arange(1, 0, -0.25), [1, 0.75, 0.5, 0.25])
	check_eq(Tensor.arange(2, 2).shape, [0])
	check_eq(Tensor.linspace(-1, 1, 5), [-1, -0.5, 0, 0.5, 1])
	check_eq(Tensor.linspace(3, 5, 1), [3])


func test_random_tensors_have_their_distributions():
	Noggin.seed(1)
	var like = Tensor.zeros([200, 100])
	for uniform in [Tensor.rand(like.shape), like.rand_like()]:
		check_eq(uniform.shape, like.shape)
		check(uniform.ge(0).all() and uniform.lt(1).all())
		check_close([uniform.mean().item(), uniform.variance().item()], [0.5, 1.0 / 12], 0.01)
	for normal in [Tensor.randn(like.shape), like.randn_like()]:
		check_close([normal.mean().item(), normal.std().item()], [0, 1], 0.03)
		check_close(normal.abs().lt(1).cast(Tensor.FLOAT32).mean().item(), 0.6827, 0.015)
