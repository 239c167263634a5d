extends "res://support/agent_suite.gd"
## Games written for Godot RL Agents.

const Controller := preload("res://fixtures/agents/godot_rl/controller.gd")


## Earns 1 at every decision, each of which ends its episode or, with `tells`, times it out.
class Brief:
	extends Controller

	var tells := false
	var truncated := false

	func get_obs():
		return {"obs": [0.0], "camera_2d": "00ff"}

	func get_info():
		return {"terminal_observation": get_obs()} if tells else {}

	func set_action(_action):
		reward = 1.0
		done = true
		truncated = true


func test_each_getter_is_called_once_per_decision():
	var controller := add(Controller.new())
	var trainer := add_trainer()
	var finished := watch(trainer.episode_finished)
	step(trainer, 6)
	check_eq(
		[controller.heuristic, controller.needs_reset, controller.done], ["model", true, false]
	)
	check_eq(controller.calls.size(), 24)
	check_eq(controller.calls.slice(-4), ["get_obs", "get_reward", "get_done", "set_action"])
	var action: Dictionary = controller.actions[0]
	check(action.keys() == ["zoom", "aim"] and action.zoom is int and action.aim is Array)
	check_eq([finished.size(), finished[0][0], finished[0][2]], [1, controller, 5])


func test_done_is_an_ending_unless_a_last_observation_comes_with_truncated():
	for tells in [false, true]:
		var room := add(Node.new())
		add(Brief.new(), {tells = tells}, room)
		var trainer := add_trainer(
			{algorithm = with(PPO.new(), {gamma = 0.5, n_steps = 64, learning_rate = 0.01})}, room
		)
		step(trainer, 1000)
		check_close(trainer.policy.value([0, 0, 1]), 2.0 if tells else 1.0, 0.05)


func test_controllers_come_and_go_and_a_players_is_left_alone():
	var by_hand := add(Controller.new(), {control_mode = 1})
	var first := add(Controller.new())
	var runner := add_runner({auto_step = true})
	await ticks(4)
	first.free()
	var second := add(Controller.new())
	await ticks(4)
	check(by_hand.calls.is_empty() and by_hand.heuristic == "human")
	check(second.actions.size() >= 2 and runner.metrics.episodes == 1)
