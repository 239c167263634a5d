extends "res://support/suite.gd"


func test_the_rate_is_multiplied_once_patience_runs_out():
	var scheduler = ReduceLROnPlateau.create(1, "min", 0.5, 0.1)
	check_close(_rates(scheduler, [5, 4, 3.95, 4, 4, 4, 1]), [1, 1, 1, 0.5, 0.5, 0.25, 0.25])


func test_rising_negative_rewards_are_progress():
	check_close(_rates(ReduceLROnPlateau.create(0, "max", 0.5), [-9, -8, -7, -7]), [1, 1, 1, 0.5])


func test_cooldown_follows_a_cut_and_the_rate_has_a_floor():
	var scheduler = ReduceLROnPlateau.create(0, "min", 0.5, 0.1, 0, 2, 0.3)
	check_close(_rates(scheduler, [1, 1, 1, 1, 1]), [1, 0.5, 0.5, 0.5, 0.3])


func _rates(scheduler, metrics: Array) -> Array:
	var rates = [1.0]
	for metric in metrics:
		rates.append(scheduler.step(metric, rates.back()))
	return rates.slice(1)
