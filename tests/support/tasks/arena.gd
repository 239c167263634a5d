extends Node
## Copies of one task, which a driver steps as fast as it can. It must be in the tree.

var task: GDScript


func _init(of: GDScript, copies: int) -> void:
	task = of
	for _copy: int in copies:
		add_child(task.new())


## Seeds the tasks and the algorithms.
static func seed_all(value: int) -> void:
	seed(value)
	Noggin.seed(value)


## Adds a driver that only moves when it is stepped.
func add_driver(driver: Node) -> Node:
	driver.auto_step = false
	add_child(driver)
	return driver


func add_trainer(algorithm: Resource = null, settings := {}) -> PolicyTrainer:
	var trainer := PolicyTrainer.new()
	trainer.algorithm = algorithm
	for setting: String in settings:
		assert(setting in algorithm, setting)
		algorithm.set(setting, settings[setting])
	return add_driver(trainer)


## Steps until the trainer has `total_steps`, or stands still.
static func train(trainer: PolicyTrainer, total_steps: int) -> void:
	trainer.total_steps = total_steps
	var earlier := -1
	while trainer.steps > earlier:
		earlier = trainer.steps
		for _step: int in 16:
			trainer.step()


## The mean return of a policy's best actions, over one episode of each of `episodes` new agents.
func evaluate(policy: AgentPolicy, episodes := 100) -> float:
	var arena: Node = get_script().new(task, episodes)
	add_child(arena)
	var runner: PolicyRunner = arena.add_driver(PolicyRunner.new())
	runner.policy = policy
	runner.episode_finished.connect(_retire)
	while policy.is_valid() and runner.metrics.episodes < episodes:
		runner.step()
	var mean_return: float = runner.metrics.mean_return
	arena.free()
	return mean_return


func _retire(agent: Node, _episode_return: float, _length: int) -> void:
	agent.get_parent().remove_child(agent)
	agent.queue_free()
