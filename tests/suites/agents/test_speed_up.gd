extends "res://support/agent_suite.gd"
## Under `speed_up` the game has the ticks of play, only more of them in a second.


## Notes every tick, and calls what `events` has for that tick's number.
class Game:
	extends Node

	var events := {}
	var deltas := []
	var frames := []
	var process_time := 0.0
	var least_process_delta := INF

	func _physics_process(delta):
		deltas.append(delta)
		frames.append(Engine.get_process_frames())
		events.get(deltas.size(), func(): pass).call()

	func _process(delta):
		process_time += delta
		least_process_delta = minf(least_process_delta, delta)


func _exit_tree():
	Engine.time_scale = 1.0


func test_slow_motion_reaches_the_very_next_tick_and_ends_there_too():
	if _has_many_ticks_per_frame():
		return
	for speed_up in [3, 20, 5000]:
		var game := await _start(speed_up)
		var saved := []
		game.events[5] = func(): Engine.time_scale = 0.1
		game.events[8] = func(): Engine.time_scale = 1.0
		game.events[10] = func():
			saved.append(Engine.time_scale)
			Engine.time_scale *= 0.5
		game.events[12] = func(): Engine.time_scale = saved[0]
		await ticks(16)
		var scales := [1, 1, 1, 1, 1, 0.1, 0.1, 0.1, 1, 1, 0.5, 0.5, 1, 1, 1]
		check_eq(game.deltas.slice(0, 15), scales.map(func(scale): return 1.0 / 60 * scale))
		game.get_parent().free()
		check_eq([Engine.time_scale, Engine.physics_ticks_per_second], [1, 60])


func test_slow_motion_may_start_in_an_areas_signal():
	if _has_many_ticks_per_frame():
		return
	for change in [func(): Engine.time_scale = 0.25, func(): Engine.time_scale *= 0.25]:
		var game := await _start(20)
		var area := Area2D.new()
		for ball in [area, CharacterBody2D.new()]:
			add(CollisionShape2D.new(), {shape = CircleShape2D.new()}, ball)
			game.add_child(ball)
		await area.body_entered
		var saved := Engine.time_scale
		change.call()
		await ticks(3)
		check_eq([game.deltas[-1], Engine.time_scale], [1.0 / 60 * 0.25, 0.25])
		Engine.time_scale = saved
		await ticks(3)
		check_eq([game.deltas[-1], Engine.time_scale], [1.0 / 60, 1])
		game.get_parent().free()


func test_slow_motion_outlasts_the_trainer():
	var game := await _start(20)
	Engine.time_scale = 0.5
	await ticks(3)
	game.get_parent().free()
	check_eq([Engine.time_scale, Engine.physics_ticks_per_second], [0.5, 60])


func test_every_tick_has_a_frame_so_timers_keep_step_and_the_window_gets_its_turn():
	if _has_many_ticks_per_frame():
		return
	var game := await _start(1000)
	await get_tree().create_timer(5.0).timeout
	check(absi(game.deltas.size() - 300) <= 2, str(game.deltas.size()))
	check_close(game.process_time, 5.0, 0.01)
	check(game.least_process_delta >= 0.0, str(game.least_process_delta))
	check(range(1, game.frames.size()).all(func(n): return game.frames[n] > game.frames[n - 1]))


func test_the_game_is_fast_until_the_last_fast_trainer_leaves():
	if _has_many_ticks_per_frame():
		return
	var first := await _start(20)
	var second := await _start(50)
	first.get_parent().free()
	check(await _is_engine_fast())
	second.get_parent().free()
	check(not await _is_engine_fast())


func test_a_network_view_is_drawn_for_the_frames_that_are_shown_and_at_the_end():
	if _has_many_ticks_per_frame():
		return
	var view := add(NetworkView.new(), {model = Sequential.create([Dense.create(1, 1)])})
	var game := await _start(1000)
	var shown := watch(view.draw)
	for _frame in 200:
		view.show_input([1.0])
		await get_tree().process_frame
	check(shown.size() < 199, "frames are left out")
	while shown.is_empty():
		await get_tree().process_frame
	var drawn := shown.size()
	view.show_input([2.0])
	game.get_parent().free()
	await get_tree().process_frame
	check_eq(shown.size(), drawn + 1)


func test_the_games_own_settings_are_left_as_they_were():
	var before := _settings()
	var game := await _start(50)
	check_eq(_settings(), before)
	Engine.max_fps = 500
	await ticks(3)
	game.get_parent().free()
	check_eq(Engine.max_fps, 500)
	Engine.max_fps = 0
	check_eq(_settings(), before)


func _has_many_ticks_per_frame() -> bool:
	if not OS.has_feature("pc"):
		skip("a frame has several ticks on phones and the web")
	return not OS.has_feature("pc")


# An area's signal comes so early in a frame that the engine's own pace shows in it.
func _is_engine_fast() -> bool:
	var balls := [Area2D.new(), CharacterBody2D.new()]
	for ball in balls:
		add(CollisionShape2D.new(), {shape = CircleShape2D.new()}, ball)
		add(ball)
	await balls[0].body_entered
	var is_fast := Engine.physics_ticks_per_second > 60
	await get_tree().process_frame
	balls.map(func(ball): ball.free())
	return is_fast


func _settings() -> Array:
	return [
		Engine.time_scale,
		Engine.physics_ticks_per_second,
		Engine.max_physics_steps_per_frame,
		Engine.physics_jitter_fix,
		Engine.max_fps,
		OS.low_processor_usage_mode_sleep_usec,
		OS.delta_smoothing,
		RenderingServer.render_loop_enabled,
	]


# The game's first tick is the one after this returns.
func _start(speed_up: float) -> Game:
	var room := add(Node.new())
	add_probe("A", {}, room)
	add_trainer({auto_step = true, learning = false, speed_up = speed_up}, room)
	await ticks(30)
	await get_tree().process_frame
	return add(Game.new(), {}, room)
