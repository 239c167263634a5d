extends "res://support/suite.gd"


func test_softmax_at_huge_logits():
	var logits = Tensor.create([[10_000, -10_000, 0], [-10_000, -10_000, -10_000]]).with_grad()
	check_close(logits.softmax(), [[1, 0, 0], [1.0 / 3, 1.0 / 3, 1.0 / 3]])
	check_close(logits.log_softmax().slice(0, 0, 1), [[0, -20_000, -10_000]])
	logits.softmax().mul(Tensor.create([3, 0, 0])).backward()
	check_close(logits.grad, [[0, 0, 0], [2.0 / 3, -1.0 / 3, -1.0 / 3]])


func test_cross_entropy_at_huge_logits():
	for target in [Tensor.create([0, 1]), Tensor.create([[1, 0], [0, 1]])]:
		var logits = Tensor.create([[10_000, -10_000], [10_000, -10_000]]).with_grad()
		var loss = CrossEntropyLoss.new().forward(logits, target)
		loss.backward()
		check_close(loss.item(), 10_000)
		check_close(logits.grad, [[0, 0], [0.5, -0.5]])


func test_the_gradient_of_sigmoid_in_its_tails():
	var x = Tensor.create([-1000, 1000]).with_grad()
	x.sigmoid().backward()
	check_close(x.grad, [0, 0])


func test_a_long_sum_keeps_its_precision():
	check_close(Tensor.full([4_000_000], 0.1).sum().item(), 400_000)


func test_variance_far_from_zero():
	check_close(Tensor.create([10_001, 10_002, 10_003]).variance().item(), 1)
