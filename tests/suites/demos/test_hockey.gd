extends "res://support/demo_suite.gd"

const FAST := 100
const REACTION_TICKS := 5


func _enter_tree():
	Engine.time_scale = FAST
	Engine.physics_ticks_per_second *= FAST


func _exit_tree():
	Engine.time_scale = 1
	Engine.physics_ticks_per_second /= FAST


func test_a_goalkeeper_is_cloned_as_a_goalkeeper():
	var play = await _meet_the_clone_of(func(puck): return Vector2(-370, puck.position.y * 0.5))
	check(play.miss < 60 and play.depth > 340, str(play))


func test_a_striker_is_cloned_as_a_striker():
	var play = await _meet_the_clone_of(
		func(puck): return Vector2(-200 + puck.position.x * 0.3, puck.position.y * 0.9)
	)
	check(play.miss < 60 and play.depth < 300, str(play))


func test_a_player_who_never_moves_can_be_cloned_early_and_leave_meanwhile():
	var page = _start(func(_puck): return Vector2(-9000, 9000))
	await _ticks(11 * 60)
	await get_tree().process_frame
	await get_tree().process_frame
	press(page, "Clone me now")
	await page.game.cloned
	await _ticks(60)
	check(page.game.opponent.position.y > 60, str(page.game.opponent.position))

	press(page, "Start again")
	drag(page.view, [Vector2.ZERO])
	await _ticks(60)
	page.game.clone_the_player()
	await _ticks(5)
	press(page, "Start again")
	check_eq(page.game, null)


func test_a_goal_counts_for_the_other_side_and_a_held_puck_is_served_again():
	var puck = load("res://hockey/puck.gd").new()
	var winners = []
	puck.scored.connect(winners.append)
	add_child(puck)
	puck.velocity = Vector2(600, 0)
	await _ticks(70)
	check_eq(winners, [-1])
	for _tick in 8 * 60:
		puck.position = Vector2(-300, 200)
		await _ticks(1)
		if puck.position == Vector2.ZERO:
			break
	check(puck.velocity.x > 0 and puck.position == Vector2.ZERO)


func _start(style: Callable):
	var page = open("hockey")
	page.recording_path = scratch_dir().path_join("play.json")
	drag(page.view, [Vector2.ZERO])
	var wishes = []
	# As a person does, it reacts late and aims badly.
	page.game.player.hand = func():
		wishes.append(style.call(page.game.puck) + Vector2(randfn(0, 20), randfn(0, 20)))
		return wishes.pop_front() if wishes.size() > REACTION_TICKS else wishes[0]
	return page


# Returns how far the clone is on average from where the player would be, and from the middle line.
func _meet_the_clone_of(style: Callable) -> Dictionary:
	var game = _start(style).game
	await game.cloned
	var play = {miss = 0.0, depth = 0.0}
	for _tick in 1200:
		await get_tree().physics_frame
		var wish = style.call({position = game.puck.position * Vector2(-1, 1)}) * Vector2(-1, 1)
		wish = wish.clamp(Vector2(28, -222), Vector2(392, 222))
		play.miss += game.opponent.position.distance_to(wish) / 1200
		play.depth += game.opponent.position.x / 1200
	return play


func _ticks(count: int):
	for _tick in count:
		await get_tree().physics_frame
