extends "res://support/suite.gd"
## Lazy tensors.

const ALSO_IN_EXPORT := true


func test_one_expression_trains_an_and_gate_on_each_device() -> void:
	for device in Noggin.devices():
		var inputs := Tensor.create([[0, 0, 1], [0, 1, 1], [1, 0, 1], [1, 1, 1]]).to(device)
		var labels := Tensor.create([[0], [0], [0], [1]]).to(device)
		var weights := Tensor.zeros([3, 1]).to(device)
		var output := inputs.lazy().matmul(weights).sigmoid()
		var step := inputs.transpose().matmul(labels.sub(output))
		for turn in 300:
			weights.assign(weights.add(step))
		check(step.is_lazy() and not weights.is_lazy())
		check_close(output.values, [0, 0, 0, 1], 0.05, device)


func test_every_read_uses_the_present_values() -> void:
	var x := Tensor.create([1, 2])
	var y := x.lazy().mul(10)
	var before := y.eval()
	check_eq(y.values, [10, 20])
	x.append(3)
	check_eq(
		[y.values, y.shape, y.size(), y.at([2]), y.sum().item()], [[10, 20, 30], [3], 3, 30, 60]
	)
	check_eq([before.is_lazy(), before.values], [false, [10, 20]])
	check_eq(str(y), "Tensor(values=[10.0, 20.0, 30.0])")


func test_an_op_with_any_lazy_operand_is_lazy_and_draws_no_random_number() -> void:
	var x := Tensor.create([1, 0])
	var lazy := x.lazy()
	Noggin.seed(1)
	var results := [
		x.add(lazy),
		x.index_select(0, lazy),
		Tensor.where(lazy, 1, 2),
		Tensor.stack([x, lazy]),
		Tensor.combine("+", x, x, 1, 1, lazy, 1),
		Tensor.complex(x, lazy).fft(),
		lazy.rand_like(),
		lazy.one_hot(2).detach().duplicate().to("cpu"),
	]
	var drawn := Tensor.rand([1])
	Noggin.seed(1)
	check_eq(drawn, Tensor.rand([1]))
	for result in results:
		check(result.is_lazy() and result.eval().shape == result.shape, str(result))


func test_eval_records_a_graph_each_time() -> void:
	var x := Tensor.full([1000], 3).with_grad()
	var y := x.lazy().square().add(x)
	y.eval().backward()
	y.backward()
	check_eq(x.grad.at([999]), 14)


func test_a_mistake_is_one_error_where_it_is_made() -> void:
	var x := Tensor.create([1, 2])
	var wrong := x.lazy().add([1, 2, 3])
	expect_invalid(wrong.exp().eval(), ["Tensor.add", "[2]", "[3]"])
	x.lazy().assign(0)
	expect_error(["Tensor.assign", "lazy"])
	var picked := x.index_select(0, x.lazy())
	expect_invalid(picked.eval(), ["Tensor.eval", "index_select", "index 2"])
	check_eq(x, [1, 2])


func test_a_chain_of_100_000_ops_runs_and_is_freed() -> void:
	var objects := Performance.get_monitor(Performance.OBJECT_COUNT)
	var chain := Tensor.zeros([2]).lazy()
	for link in 100_000:
		chain = chain.add(1)
	check_eq(chain.values, [100_000, 100_000])
	chain = null
	check_eq(Performance.get_monitor(Performance.OBJECT_COUNT), objects)
