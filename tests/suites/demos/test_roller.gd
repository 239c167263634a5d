extends "res://support/demo_suite.gd"


func test_the_balls_learn_to_reach_their_targets():
	var page = open("roller")
	await fast_forward(page.playground.trainer, 10)
	var early = _success(page)
	await fast_forward(page.playground.trainer, 80)
	check(early < 0.55, str(early))
	check(_success(page) > 0.85, str(_success(page)))
	press(page, "Save")
	await check_quantized_play(page, page.playground, 60)

	page = open("roller")
	press(page, "Play the saved policy")
	check(page.playground.trainer == null and page.outcomes.is_empty())
	_set_speed(200)
	while page.outcomes.size() < page.REMEMBERED:
		await get_tree().physics_frame
	_set_speed(1)
	check(_success(page) > 0.8, str(_success(page)))
	DirAccess.remove_absolute(page.SAVED)


func test_the_balls_can_start_anew():
	var page = open("roller")
	await fast_forward(page.playground.trainer, 1)
	check(page.playground.trainer.steps > 0)
	press(page, "Forget, and learn again")
	check_eq(page.playground.trainer.steps, 0)


func _success(page) -> float:
	return float(page.outcomes.count(true)) / page.outcomes.size()
