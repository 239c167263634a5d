extends "res://support/agent_suite.gd"
## Each script template learns as it stands.

## What an agent that plays well earns in an episode: it walks 18 steps, or wins its round.
const GOOD_RETURNS := {"LearningAgent": 0.9, "LearningAgent2D": 17.0, "LearningAgent3D": 17.0}


func test_each_template_learns():
	for type in GOOD_RETURNS:
		var path := "res://addons/noggin/editor/templates/%s.txt" % type
		var script := GDScript.new()
		script.source_code = FileAccess.get_file_as_string(path).replace("_BASE_", type)
		check_eq(script.reload(), OK)
		var arena := add(Node.new())
		for _copy in 8:
			add(script.new(), {}, arena)
		var trainer := add_trainer({}, arena)
		step(trainer, 2500)
		var policy := trainer.policy
		trainer.free()
		var runner := add_runner({policy = policy}, arena)
		step(runner, 250)
		check(runner.metrics.mean_return > GOOD_RETURNS[type], "%s: %s" % [type, runner.metrics])
		check(runner.metrics.mean_length < 40, "%s: %s" % [type, runner.metrics])
		arena.free()
