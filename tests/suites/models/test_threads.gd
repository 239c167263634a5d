extends "res://support/suite.gd"

const CALLS := 3000


func test_many_threads_predict_at_once():
	var model = Sequential.mlp([16, 64, 4])
	var threads = []
	for _thread in 4:
		var input = Tensor.randn([16]).values
		threads.append(_start(_count_surprises.bind(model, input, [model.predict(input)])))
	for thread in threads:
		check_eq(thread.wait_to_finish(), 0)


func test_predict_never_sees_a_half_written_tensor():
	var model = Sequential.create([Dense.from_tensors(Tensor.ones([64, 64]), Tensor.zeros([64]))])
	var whole = [Tensor.full([64], 64).values, Tensor.full([64], 128).values]
	var reader = _start(_count_surprises.bind(model, Tensor.ones([64]).values, whole))
	var writes = 0
	while reader.is_alive():
		writes += 1
		model.parameters()[0].assign(Tensor.full([64, 64], 1 + writes % 2))
	check_eq(reader.wait_to_finish(), 0)


func test_a_thread_trains_while_another_is_in_no_grad():
	var gradient = func():
		var x = Tensor.create([3]).with_grad()
		x.square().backward()
		return x.grad
	check_eq(Noggin.no_grad(func(): return _start(gradient).wait_to_finish()), [6])


func _start(job: Callable) -> Thread:
	var thread = Thread.new()
	thread.start(job)
	return thread


func _count_surprises(model, input: PackedFloat32Array, allowed: Array) -> int:
	var surprises = 0
	for _call in CALLS:
		surprises += int(model.predict(input) not in allowed)
	return surprises
