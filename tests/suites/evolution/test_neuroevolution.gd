extends "res://support/suite.gd"

const Arena := preload("res://support/tasks/arena.gd")
const CartPole := preload("res://support/tasks/cart_pole.gd")
const CountingAgent := preload("res://support/counting_agent.gd")

var arena: Arena
var reports := []


func begin(task: GDScript, agents: int, settings := {}) -> PolicyTrainer:
	Arena.seed_all(1)
	arena = Arena.new(task, agents)
	add_child(arena)
	var trainer := arena.add_trainer(Neuroevolution.new(), settings)
	reports = []
	trainer.progressed.connect(func(metrics): reports.append(metrics))
	return trainer


func steps(trainer: PolicyTrainer, count: int) -> void:
	for step in count:
		trainer.step()


func test_both_methods_balance_the_pole():
	for method in [Neuroevolution.GENETIC, Neuroevolution.STRATEGY]:
		var trainer := begin(CartPole, 16, {"method": method})
		while reports.size() < 15:
			trainer.step()
		var mean_return := arena.evaluate(trainer.policy, 20)
		check(mean_return >= 475, "%s with method %s" % [mean_return, method])


func test_each_agent_tries_one_candidate_in_every_round():
	var trainer := begin(CountingAgent, 70)
	var returns := []
	trainer.episode_finished.connect(func(_agent, total, _length): returns.append(total))
	steps(trainer, 3)
	check_eq(reports[0].best_fitness, returns.max())
	check_close(reports[0].mean_fitness, Tensor.create(returns).mean().item())
	check(returns.all(func(total): return returns.count(total) == 1), "all differ")
	steps(trainer, 8)
	check_eq(reports.map(func(metrics): return metrics.generation), [1, 2, 3, 4, 5])


func test_one_agent_tries_them_in_turn_under_its_mask():
	var trainer := begin(CountingAgent, 1, {"population_size": 4, "episodes_per_candidate": 3})
	var agent := arena.get_child(0)
	agent.mask = PackedByteArray([0, 0, 1])
	steps(trainer, 24)
	check_eq(reports.size(), 0)
	steps(trainer, 1)
	check_eq(reports.size(), 1)
	check(agent.acted.all(func(action): return action[0] == 2))


func test_an_agent_that_is_freed_is_scored_and_an_interrupted_one_is_not():
	var trainer := begin(CountingAgent, 2, {"population_size": 2})
	steps(trainer, 1)
	trainer.learning = false
	steps(trainer, 3)
	trainer.learning = true
	steps(trainer, 1)
	check_eq(reports.size(), 0)
	arena.get_child(0).free()
	steps(trainer, 2)
	check_eq(reports.size(), 1)


func test_without_auto_update_a_generation_waits_to_be_taken():
	var trainer := begin(CountingAgent, 4, {"population_size": 4})
	trainer.auto_update = false
	steps(trainer, 1)
	check(not trainer.update(), "nothing is judged yet")
	steps(trainer, 20)
	check(reports.is_empty() and trainer.update() and reports[0].generation == 1)


func test_a_checkpoint_keeps_the_lineage():
	for method in [Neuroevolution.GENETIC, Neuroevolution.STRATEGY]:
		var settings := {"method": method, "population_size": 8, "memory_size": 3}
		var first := begin(CountingAgent, 8, settings)
		steps(first, 7)
		var second := begin(CountingAgent, 8, settings)
		check_eq(second.load_bytes(first.to_bytes()), OK)
		check_eq(second.to_bytes(), first.to_bytes())
		steps(second, 3)
		check_eq(reports[0].generation, 4)


func test_the_sample_checkpoint_still_loads():
	var trainer := begin(CountingAgent, 4, {"population_size": 4})
	check_eq(trainer.load_checkpoint("res://fixtures/evolution/checkpoint.safetensors"), OK)
	steps(trainer, 3)
	check_eq(reports[0].generation, 3)


func test_settings_are_checked():
	var algorithm := Neuroevolution.new()
	algorithm.population_size = 1
	expect_error(["population_size is 1"])
	algorithm.elite_fraction = 2
	expect_error(["elite_fraction is 2"])
	check_eq([algorithm.population_size, algorithm.elite_fraction], [0, 0.05])
