extends "res://support/suite.gd"
## Values and gradients are compared with PyTorch's in `numerics/`.


func test_shapes_that_only_fit_by_broadcasting_are_refused():
	for loss in [MSELoss.new(), L1Loss.new(), HuberLoss.new(), BCEWithLogitsLoss.new()]:
		expect_invalid(loss.forward(Tensor.ones([4, 1]), Tensor.ones([4])), ["[4, 1]", "[4]"])
		expect_invalid(loss.forward(Tensor.ones([4]), null), ["forward", "null"])


func test_class_indices_may_have_any_dtype():
	var logits = Tensor.create([[0, log(3)], [0, log(3)]])
	for dtype in [Tensor.FLOAT32, Tensor.FLOAT64, Tensor.INT64, Tensor.BOOL]:
		var loss = CrossEntropyLoss.new().forward(logits, Tensor.create([0, 1]).cast(dtype))
		check_close(loss.item(), -(log(0.25) + log(0.75)) / 2)


func test_targets_that_are_no_classes():
	var loss = CrossEntropyLoss.new()
	var logits = Tensor.zeros([2, 3])
	expect_invalid(loss.forward(logits, Tensor.create([0, 7])), ["forward", 7])
	expect_invalid(loss.forward(logits, Tensor.create([0, -1])), ["forward", -1])
	expect_invalid(loss.forward(logits, Tensor.create([0, 1.5])), ["forward", 1.5])
	expect_invalid(loss.forward(logits, Tensor.zeros([5])), ["forward", "[2, 3]", "[5]"])
