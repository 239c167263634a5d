extends "res://support/suite.gd"
## Every dtype against the table of `reference/every_dtype.py`, on each device, and through files.

const ReferenceCase := preload("res://support/reference_case.gd")
const TABLE := "res://reference/data/every_dtype.safetensors"
const ALSO_IN_EXPORT := true
## Of one step between two floats, by dtype. Casts must be exact.
const ROOM := {
	Tensor.FLOAT16: 1e-3,
	Tensor.BFLOAT16: 8e-3,
	Tensor.FLOAT32: 2e-6,
	Tensor.FLOAT64: 1e-12,
	Tensor.COMPLEX64: 2e-5,
	Tensor.COMPLEX128: 1e-12,
}


func test_results_are_pytorchs_on_the_cpu() -> void:
	check(_compare(func(x): return x) > 900)


func test_results_are_pytorchs_when_lazy() -> void:
	check(_compare(func(x): return x.lazy()) > 900)


func test_every_dtype_comes_back_from_a_file_and_from_a_gpu() -> void:
	var path := scratch_dir().path_join("all.safetensors")
	var samples := _samples(Noggin.load_tensors(TABLE))
	for device in Noggin.devices():
		var moved := {}
		for key in samples:
			if (
				Noggin.device_info(device).get("has_float64", true)
				or key.right(2) not in ["64", "28"]
			):
				moved[key] = samples[key].to(device)
		check_eq(Noggin.save_tensors(path, moved), OK)
		var loaded := Noggin.load_tensors(path)
		for key in moved:
			check(
				loaded[key].dtype == samples[key].dtype and loaded[key].eq(samples[key]).all(), key
			)


func test_a_number_past_a_dtypes_range_is_compared_as_it_is() -> void:
	var bytes := Tensor.create([44, 200], Tensor.UINT8)
	check_eq(bytes.lt(300).to_array(), [true, true])
	check_eq(bytes.gt(-1).to_array(), [true, true])
	check_eq(bytes.clamp(-5, 300).to_array(), [44, 200])
	check_eq(bytes.sum().cast(Tensor.UINT8).add(20).to_array(), [8])


func test_complex_values_are_never_read_as_their_real_parts() -> void:
	var z := Tensor.complex([1, 3], [2, -4])
	check_eq(str(z), "Tensor(values=[1.0+2.0i, 3.0-4.0i])")
	check(z.values.is_empty())
	expect_error(["COMPLEX64", "real()"])
	expect_invalid(Dense.create(2, 1).forward(z), ["COMPLEX64"])
	expect_invalid(z.lt(1), ["no order"])
	expect_invalid(z.relu(), ["Tensor.relu", "COMPLEX64"])


func test_half_precision_weights_train_and_random_halves_stay_below_1() -> void:
	for dtype in [Tensor.FLOAT16, Tensor.BFLOAT16]:
		check(Tensor.rand([20000], dtype).lt(1).all())
		var weight := Tensor.zeros([1], dtype).with_grad()
		var optimizer := Adam.create([weight], 0.1)
		for step in 200:
			optimizer.zero_grad()
			MSELoss.new().forward(weight, [2]).backward()
			optimizer.step()
		check_eq([weight.dtype, weight.grad.dtype], [dtype, dtype])
		check_close(weight.item(), 2.0, 0.02)


func _samples(table: Dictionary) -> Dictionary:
	var samples := {}
	for key in table.keys().filter(func(key): return "." not in key):
		samples[key] = table[key]
	return samples


## Returns the number of cases.
func _compare(prepare: Callable) -> int:
	var table := Noggin.load_tensors(TABLE)
	var samples := _samples(table)
	var keys := table.keys().filter(func(key): return key not in samples)
	var all := ReferenceCase.compile("[%s]" % ", ".join(keys), samples.keys())
	var results: Array = all.callv(samples.values().map(prepare))
	for index in keys.size():
		var actual: Tensor = results[index]
		var expected: Tensor = table[keys[index]]
		var room: float = 0.0 if "cast" in keys[index] else ROOM.get(expected.dtype, 0.0)
		var is_alike := actual.eq(expected).logical_or(
			actual.is_nan().logical_and(expected.is_nan())
		)
		if room > 0.0:
			var size := expected.abs().max().item() if "fft" in keys[index] else 0.0
			var allowed := expected.abs().cast(Tensor.FLOAT64).add(size + 1e-3).mul(room)
			is_alike = is_alike.logical_or(actual.sub(expected).abs().le(allowed))
		var is_right := actual.dtype == expected.dtype and is_alike.all()
		check(
			is_right,
			(
				"%s is %s in %d, not %s in %d"
				% [keys[index], actual, actual.dtype, expected, expected.dtype]
			)
		)
	return keys.size()
