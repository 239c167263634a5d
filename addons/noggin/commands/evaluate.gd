extends "../cli/scene_command.gd"
## Measures a policy in a scene.

const OnnxPolicy := preload("../cli/onnx_policy.gd")

const SORTED_FLAG := "--sorted-by-name"
const DRIVERS: Array[String] = [
	"PolicyTrainer", "PolicyRunner", "DemonstrationRecorder", "RemoteTrainer"
]
const HELP := """SCENE --policy FILE|random --steps N [OPTIONS] [--json]

Plays the policy's best actions as fast as the CPU allows, in place of the scene's driver.

  --policy FILE       A policy, a checkpoint or an .onnx file.
                      `random` draws every allowed action alike.
  --sorted-by-name    The .onnx file has the parts of an action in alphabetical order.
  --steps N           Stop at this many decisions, summed over agents.
  --seed N            Seed Noggin and Godot's global generator.
  --policy-name NAME  Play the agents with this policy_name, if there are several.
  --json              Print steps, episodes, mean_return and mean_reward (per decision)
                      as one last line."""

var _runner: PolicyRunner


func help() -> String:
	return HELP


func run(arguments: PackedStringArray) -> void:
	var is_sorted := SORTED_FLAG in arguments
	if is_sorted:
		arguments.remove_at(arguments.find(SORTED_FLAG))
	if not read_arguments(arguments, ["--policy", "--steps"], ["--seed", "--policy-name"]):
		return
	var path := value_of("--policy")
	var policy: AgentPolicy = null
	var graph: OnnxPolicy = null
	if path.get_extension().to_lower() == "onnx":
		graph = OnnxPolicy.new(OnnxModel.from_file(path), is_sorted)
		policy = AgentPolicy.new()
		if not graph.model.is_valid():
			fail(Noggin.last_error())
			return
	elif path != "random":
		var is_resource := path.get_extension().to_lower() in ["tres", "res"]
		policy = load(path) as AgentPolicy if is_resource else AgentPolicy.from_file(path)
		if policy == null or not policy.is_valid():
			fail("`%s` did not load as a policy. %s" % [path, Noggin.last_error()])
			return
	if await open_scene():
		_place_runner()
		_runner.policy = policy
		_runner.plays_randomly = policy == null
		_runner.deterministic = true
		if graph != null:
			graph.fit_to_agents(_runner, fail)
		if await run_scene(_runner, _on_progress):
			_report()
	game.close()


func _place_runner() -> void:
	var drivers := game.find(["PolicyTrainer"]) + game.find(DRIVERS)
	var own := pick(drivers)
	_runner = own if own is PolicyRunner else PolicyRunner.new()
	if own == null:
		_runner.policy_name = value_of("--policy-name")
		game.add_driver(_runner)
	elif own != _runner:
		# The scene's scripts may refer to their driver, so it stays, with nothing to do.
		_runner.policy_name = own.get("policy_name")
		_runner.action_repeat = own.get("action_repeat")
		own.add_sibling(_runner)
		own.set("policy_name", "(none while evaluating)")
		own.set("auto_step", false)
		own.set("paused", true)
	for trainer: PolicyTrainer in game.find(["PolicyTrainer"]):
		trainer.learning = false


func _on_progress(seconds_left: float) -> void:
	show_metrics(_runner.metrics, seconds_left)


func _report() -> void:
	var metrics := _runner.metrics
	var means := [figure_text(metrics.mean_return), figure_text(metrics.mean_reward)]
	var text := "%d steps, %d episodes. Mean return %s, mean reward per decision %s."
	print(text % ([metrics.steps, metrics.episodes] + means))
	result = {"steps": metrics.steps, "episodes": metrics.episodes}
	for name: String in ["mean_return", "mean_length", "mean_reward"]:
		result[name] = figure_or_null(metrics[name])
