extends "res://support/suite.gd"


func test_sizes():
	var tensor = Tensor.zeros([2, 3, 4])
	check_eq([tensor.shape, tensor.size(), tensor.element_count()], [[2, 3, 4], 2, 24])
	check_eq(tensor.shape.get_typed_builtin(), TYPE_INT)
	check(tensor.shape.is_read_only())


func test_a_view_reads_in_its_own_order():
	var view = Tensor.create([[1, 2, 3], [4, 5, 6]]).transpose()
	check_eq(view.to_array(), [[1, 4], [2, 5], [3, 6]])
	check_eq([view.at([2, 0]), view.at([-1, -1])], [3, 6])
	var flat = {
		TYPE_PACKED_FLOAT32_ARRAY: view.to_packedfloat32array(),
		TYPE_PACKED_FLOAT64_ARRAY: view.to_packedfloat64array(),
		TYPE_PACKED_INT64_ARRAY: view.to_packedint64array(),
	}
	for type in flat:
		check_eq(typeof(flat[type]), type)
		check_eq(flat[type], [1, 4, 2, 5, 3, 6])


func test_values_is_flat_and_32_bit_for_any_dtype():
	var values = Tensor.create([[1, 2], [3, 4]], Tensor.INT64).values
	check_eq(typeof(values), TYPE_PACKED_FLOAT32_ARRAY)
	check_eq(values, [1, 2, 3, 4])


func test_printing():
	check_eq(str(Tensor.create([-1.4, 0.3, 0.9])), "Tensor(values=[-1.4, 0.3, 0.9])")
	check_eq(str(Tensor.create([[1.5], [2.5]])), "Tensor(values=[[1.5], [2.5]])")
	check(str(Tensor.zeros([300, 300])).length() < 2000, "a long tensor is not shortened")


func test_all_and_any():
	var tensor = Tensor.create([1, 2, 3])
	check_eq([tensor.gt(0).all(), tensor.gt(1).all()], [true, false])
	check_eq([tensor.gt(2).any(), tensor.gt(3).any()], [true, false])
	check_eq([Tensor.create([]).all(), Tensor.create([]).any()], [true, false])


func test_all_close():
	var tensor = Tensor.create([1, 100])
	check(tensor.all_close(Tensor.create([1, 100.0005])))
	check(not tensor.all_close(Tensor.create([1.001, 100])))
	check(tensor.all_close(Tensor.create([1.001, 100]), 0.01))
	check(tensor.all_close(Tensor.create([1.4, 100.4]), 0, 0.5))
	check(not Tensor.create([NAN]).all_close(Tensor.create([NAN])))
	check(not Tensor.create([1]).all_close(Tensor.create([INF])))
