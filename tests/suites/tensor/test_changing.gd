extends "res://support/suite.gd"


func test_writes_through_values_take_effect():
	var tensor := Tensor.create([[1, 2], [3, 4]])
	tensor.values[3] = 9
	check_eq(tensor, [[1, 2], [3, 9]])
	tensor.values = [5, 6, 7, 8]
	check_eq(tensor, [[5, 6], [7, 8]])


func test_values_follows_every_change():
	var tensor = Tensor.create([1, 2])
	var before = tensor.values
	tensor.set_at([0], 3)
	check_eq(tensor.values, [3, 2])
	tensor.assign(Tensor.create([4, 5]))
	check_eq(tensor.values, [4, 5])
	tensor.append(6)
	check_eq(tensor.values, [4, 5, 6])
	check_eq(before, [1, 2])


func test_append_grows_the_first_axis_and_clear_empties_it():
	var tensor = Tensor.create([[1, 2]])
	tensor.append([3, 4])
	tensor.append(Tensor.create([5, 6]))
	check_eq(tensor, [[1, 2], [3, 4], [5, 6]])
	tensor.clear()
	check_eq([tensor.size(), tensor.element_count()], [0, 0])


func test_a_new_tensor_can_be_appended_to():
	var tensor = Tensor.new()
	tensor.append(1.5)
	check_eq(tensor, [1.5])


func test_a_change_does_not_reach_copies():
	var tensor = Tensor.create([[1, 2], [3, 4]])
	var copy = tensor.duplicate()
	tensor.set_at([0, 0], 9)
	check_eq(copy, [[1, 2], [3, 4]])
	copy.set_at([1, 1], 8)
	check_eq(tensor, [[9, 2], [3, 4]])


func test_a_change_to_an_expanded_tensor_moves_one_element():
	var tensor = Tensor.create([1, 2]).expand([2, 2])
	tensor.set_at([1, 0], 9)
	check_eq(tensor, [[1, 2], [9, 2]])


func test_a_tensor_can_be_assigned_from_itself():
	var tensor = Tensor.create([[1, 2], [3, 4]])
	tensor.assign(tensor)
	tensor.assign(tensor.transpose())
	check_eq(tensor, [[1, 3], [2, 4]])


func test_a_recorded_graph_keeps_the_old_numbers():
	var weights = Tensor.create([2, 3]).with_grad()
	var inputs = Tensor.create([5, 7])
	var product = weights.square().mul(inputs)
	weights.assign(Tensor.zeros([2]))
	inputs.set_at([0], 0)
	product.backward()
	check_eq(weights.grad, [20, 42])
