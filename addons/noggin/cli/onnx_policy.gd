extends RefCounted
## Gives a runner an ONNX policy as soon as one of its agents is there to tell the action space.

const CONTROLLER_PLAYED_BY_HAND := 1

var model: OnnxModel

var _is_sorted := false
var _runner: PolicyRunner
var _on_failure: Callable


func _init(of: OnnxModel, sorted_by_name: bool) -> void:
	model = of
	_is_sorted = sorted_by_name


## Call this before the scene starts, so that it comes before the runner's first step.
func fit_to_agents(runner: PolicyRunner, on_failure: Callable) -> void:
	_runner = runner
	_on_failure = on_failure
	var tree: SceneTree = Engine.get_main_loop()
	tree.physics_frame.connect(_look_for_an_agent.bind(tree))


func _look_for_an_agent(tree: SceneTree) -> void:
	if not is_instance_valid(_runner):
		return
	for agent: Node in tree.get_nodes_in_group(&"AGENT"):
		var space := _space_of(agent) if _is_played(agent) else null
		if space != null:
			_runner.policy = AgentPolicy.from_onnx(model, space, _is_sorted)
			if not _runner.policy.is_valid():
				_on_failure.call(Noggin.last_error())
			_runner = null
			return


func _is_played(agent: Node) -> bool:
	var name: String = agent.get("policy_name") if "policy_name" in agent else "shared_policy"
	return (
		(_runner.get_parent() == agent or _runner.get_parent().is_ancestor_of(agent))
		and _runner.policy_name in ["", name]
		and agent.get("control_mode") != CONTROLLER_PLAYED_BY_HAND
	)


func _space_of(agent: Node) -> ActionSpace:
	if agent.has_method("_action_space"):
		return agent.call("_action_space")
	if not agent.has_method("get_action_space"):
		return null
	var parts: Dictionary = agent.call("get_action_space")
	var space := ActionSpace.new()
	for name: String in parts:
		if parts[name].action_type == "discrete":
			space.add_discrete(name, parts[name].size)
		else:
			space.add_continuous(name, parts[name].size)
	return space
