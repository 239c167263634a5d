extends "res://support/suite.gd"

const ROWS := [[0, 100], [5, 300], [10, 200]]


func test_min_max_works_per_column_and_does_not_clamp():
	var scaler = _fitted(MinMaxScaler.new(), ROWS)
	check_close(scaler.transform(Tensor.create(ROWS)), [[0, 0], [0.5, 1], [1, 0.5]])
	check_close(scaler.transform(Tensor.create([20, 0])), [2, -0.5])


func test_a_flat_tensor_is_one_column():
	var scaler = _fitted(MinMaxScaler.new(), [-40, 0, 80])
	check_close(scaler.transform(Tensor.create([20, 80])), [0.5, 1])


func test_standard_works_per_column():
	var rows = Tensor.rand([10_000, 2]).mul(Tensor.create([1, 50])).add(Tensor.create([-3, 100]))
	var scaler = StandardScaler.new()
	scaler.fit(rows)
	check_close(scaler.transform(rows).mean(0), [0, 0], 1e-3)
	check_close(scaler.transform(rows).std(0), [1, 1], 1e-3)


func test_inverse_transform_undoes_transform_even_for_a_constant_column():
	var rows = [[1, 7], [2, 7], [6, 7]]
	for scaler in [_fitted(MinMaxScaler.new(), rows), _fitted(StandardScaler.new(), rows)]:
		check_close(scaler.inverse_transform(scaler.transform(Tensor.create(rows))), rows)


func test_a_scaler_is_a_layer_without_parameters():
	var model = Sequential.create([_fitted(MinMaxScaler.new(), ROWS)])
	var x = Tensor.create([[5, 300]]).with_grad()
	model.forward(x).backward()
	check_close(x.grad, [[0.1, 0.005]])
	check_close(model.predict([5, 300]), [0.5, 1])
	check_eq(model.parameters(), [])


func test_a_scaler_needs_fitting_and_the_same_columns():
	for scaler in [MinMaxScaler.new(), StandardScaler.new()]:
		expect_invalid(scaler.transform(Tensor.ones([2])), ["transform", "fit"])
		expect_invalid(_fitted(scaler, ROWS).transform(Tensor.ones([4, 3])), ["transform", 2, 3])


func _fitted(scaler, rows: Array):
	scaler.fit(Tensor.create(rows))
	return scaler
