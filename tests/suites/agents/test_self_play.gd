extends "res://support/agent_suite.gd"

const TicTacToe := preload("res://support/tasks/tic_tac_toe.gd")


func test_tic_tac_toe_is_learned_without_an_illegal_move():
	var arena: Arena = add(Arena.new(TicTacToe, 16))
	var trainer := arena.add_trainer(PPO.new(), {self_play = true})
	Arena.train(trainer, 80_000)
	check(
		arena.get_children().all(func(board): return board == trainer or board.illegal_moves == 0)
	)
	check(trainer.metrics.elo > 1250, str(trainer.metrics))
	# A random player loses 29 % of its games when it moves first, and 58 % when second.
	var losses := [0, 1].map(
		func(team): return TicTacToe.share_lost(self, trainer.policy, team, 300)
	)
	check(losses[0] < 0.08 and losses[1] < 0.25, str(losses))

	var resumed := add_trainer({algorithm = trainer.algorithm}, add(Node.new()))
	var path := scratch_dir().path_join("checkpoint.safetensors")
	trainer.save_checkpoint(path)
	check("pool.5.actor.0.weight" in Noggin.load_tensors(path))
	check_eq(resumed.load_checkpoint(path), OK)
	check(resumed.to_bytes() == trainer.to_bytes())


func test_only_one_team_is_learned_from():
	add_probe("Learner", {team = 3, reward = 1.0, max_steps = 2})
	add_probe("Opponent", {team = 7, reward = -1.0, max_steps = 2})
	var algorithm := with(
		PPO.new(), {self_play = true, swap_teams = false, n_steps = 32, gamma = 0.0}
	)
	var trainer := add_trainer({algorithm = algorithm})
	step(trainer, 400)
	check_eq([trainer.steps, trainer.metrics.mean_return], [800, 2])
	check_close(trainer.policy.value([0.5, -0.5]), 1.0, 0.05)
	check(trainer.metrics.elo > 1300)
