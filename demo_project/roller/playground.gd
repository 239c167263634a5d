extends Node3D
## A honeycomb of tables with a ball on each, and the trainer or the runner that they share.

const Ball := preload("res://roller/ball.gd")

const SPACING := 7.3

var balls: Array[Ball] = []
## One of the two is null.
var trainer: PolicyTrainer
var runner: PolicyRunner


## With a policy, the balls play that instead of learning.
func _init(policy: AgentPolicy = null) -> void:
	for row: int in range(-2, 3):
		var count := 5 - absi(row)
		for column: int in count:
			var ball := Ball.new()
			ball.position = Vector3(column - (count - 1) / 2.0, 0.0, row * 0.87) * SPACING
			balls.append(ball)
			add_child(ball)

	if policy:
		runner = PolicyRunner.new()
		runner.policy = policy
		add_child(runner)
		return
	trainer = PolicyTrainer.new()
	var ppo := PPO.new()
	ppo.net_arch = [32, 32]
	ppo.n_steps = 32
	ppo.learning_rate = 0.001
	ppo.gamma = 0.95
	trainer.algorithm = ppo
	trainer.action_repeat = 6
	add_child(trainer)
