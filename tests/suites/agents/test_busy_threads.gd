extends "res://support/agent_suite.gd"
## A browser has a few spare threads, and starts more only between frames.


func test_training_goes_on_when_the_game_has_taken_the_spare_threads():
	var gate := Semaphore.new()
	var threads := range(8).map(func(_index): return Thread.new())
	for thread in threads:
		thread.start(gate.wait)
	add_probe("A", {max_steps = 2})
	var trainer := add_trainer({background = true, auto_update = false})
	for _round in 2:
		step(trainer, 10)
		check(trainer.update())
	trainer.to_bytes()
	trainer.background = false
	step(trainer, 1)
	check_eq(trainer.updates, 2)
	gate.post(threads.size())
	while threads.any(func(thread): return thread.is_alive()):
		await get_tree().process_frame
	for thread in threads:
		thread.wait_to_finish()
