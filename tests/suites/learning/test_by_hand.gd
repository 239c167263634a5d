extends "res://support/suite.gd"
## Learning with nothing but tensors.


func test_gradient_descent_finds_the_corner_of_a_square():
	Noggin.seed(1)
	var weights = [Tensor.randn([2, 16]), Tensor.zeros([16]), Tensor.randn([16, 1]).mul(0.1)]
	weights.append(Tensor.zeros([1]))
	for tensor in weights:
		tensor.requires_grad = true

	var points = Tensor.rand([400, 2]).mul(2)
	var labels = _labels(points)
	for _step in 1500:
		var logits = _logits(weights, points)
		logits.softplus().sub(logits.mul(labels)).mean().backward()
		for tensor in weights:
			if tensor.grad.is_nan().any():
				check(false, "a gradient is not a number")
				return
			tensor.assign(tensor.sub(tensor.grad.mul(0.5)))
			tensor.zero_grad()

	var unseen = Tensor.rand([2000, 2]).mul(2)
	check_close(_labels(unseen).mean().item(), 0.25, 0.04)
	var correct = _logits(weights, unseen).gt(0).eq(_labels(unseen))
	var accuracy = correct.cast(Tensor.FLOAT32).mean().item()
	check(accuracy > 0.95, "accuracy %f" % accuracy)


func _labels(points):
	var under_one = points.lt(1)
	return under_one.slice(1, 0, 1).logical_and(under_one.slice(1, 1, 2)).cast(Tensor.FLOAT32)


func _logits(weights: Array, points):
	return points.sub(1).matmul(weights[0]).add(weights[1]).tanh().matmul(weights[2]).add(
		weights[3]
	)
