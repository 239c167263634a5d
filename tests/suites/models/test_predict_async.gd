extends "res://support/suite.gd"
## `predict_async`, on each device.

const ALSO_IN_EXPORT := true


class Gate:
	var opened := Semaphore.new()

	func forward(x: Tensor) -> Tensor:
		opened.wait()
		return x


func test_it_gives_what_predict_batch_gave_for_the_weights_at_the_call() -> void:
	for device in Noggin.devices():
		var model := Sequential.mlp([3, 64, 2]).to(device)
		var inputs := Tensor.rand([5, 3]).values
		var expected := model.predict_batch(inputs, 5)
		var pending := model.predict_async(inputs, 5)
		model.parameters()[0].assign(0)
		check_eq(await pending.finished, expected, device)
		check(pending.is_done() and pending.is_valid())
		check_eq(pending.result(), expected, device)


func test_it_can_be_awaited_without_a_variable_or_waited_for() -> void:
	var model := Sequential.mlp([1, 2])
	check_eq(await model.predict_async([1]).finished, model.predict([1]))
	check_eq(model.predict_async([2]).result(), model.predict([2]))


func test_frames_go_on_while_it_works() -> void:
	if not OS.has_feature("threads"):
		skip("this export has no threads")
		return
	var gate := Gate.new()
	var pending := Sequential.create([gate]).predict_async([7])
	for frame in 3:
		await get_tree().process_frame
	check(not pending.is_done())
	gate.opened.post()
	check_eq(await pending.finished, [7])


func test_a_mistake_is_one_error_and_never_leaves_an_await_waiting() -> void:
	var refused := Sequential.mlp([2, 1]).predict_async([1, 2, 3])
	expect_invalid(refused, ["Sequential.predict_async", "got 3 values"])
	check_eq(await refused.finished, [])
	var failing := Sequential.create([Dense.create(1, 2), Dense.create(3, 1)]).predict_async([1])
	check_eq(await failing.finished, [])
	check_eq(failing.result(), [])
	expect_invalid(failing, ["Sequential.predict_async", "layer 1"])
