extends "../cli/scene_command.gd"
## Trains a scene's agents.

const Header := preload("../cli/safetensors_header.gd")

const ALGORITHMS: Array[String] = ["PPO", "SAC", "DQN", "Neuroevolution"]
const DRIVERS: Array[String] = ["PolicyRunner", "DemonstrationRecorder", "RemoteTrainer"]
const OPTIONAL := ["--algorithm", "--seed", "--resume", "--log", "--set", "--policy-name"]
const SAVE_SECONDS := 5.0
const HELP := """SCENE --steps N --out FILE [OPTIONS] [--json]

Trains the scene's agents as fast as the CPU allows, with its PolicyTrainer, or with a new one if
it has no driver. Every 5 seconds and at the end, it saves the policy, and beside it a checkpoint
named NAME.checkpoint.safetensors.

  --steps N           Stop at this many decisions, summed over agents and resumed runs.
  --out FILE          Where the policy goes: .safetensors, .tres or .res.
  --algorithm NAME    ppo, sac, dqn or neuroevolution. By default the scene's, or else ppo.
  --set NAME=VALUE    Set a property of the algorithm: --set gamma=0.9 --set net_arch=128,128
  --seed N            Seed Noggin and Godot's global generator.
  --resume FILE       Go on from a checkpoint, or from a policy.
  --log DIR           Write the metrics for TensorBoard.
  --policy-name NAME  Train the agents with this policy_name, if there are several.
  --json              Print steps, seconds and mean_return as one last line."""

var _trainer: PolicyTrainer
var _saved_at := -INF


func help() -> String:
	return HELP


func run(arguments: PackedStringArray) -> void:
	if not read_arguments(arguments, ["--steps", "--out"], OPTIONAL):
		return
	if value_of("--out").get_extension().to_lower() not in ["safetensors", "tres", "res"]:
		misuse("`--out` must end in .safetensors, .tres or .res.")
		return
	if await open_scene() and _find_trainer() and _set_up():
		if await run_scene(_trainer, _on_progress) and _save():
			_report()
	game.close()


static func _checkpoint_beside(policy_path: String) -> String:
	return policy_path.get_basename() + ".checkpoint.safetensors"


func _find_trainer() -> bool:
	_trainer = pick(game.find(["PolicyTrainer"]))
	if _trainer != null:
		return true
	var other := pick(game.find(DRIVERS))
	if other != null:
		var advice := "Add a PolicyTrainer for the agents that are to learn."
		return fail("The scene has a %s but no PolicyTrainer. %s" % [other.get_class(), advice])
	_trainer = PolicyTrainer.new()
	_trainer.policy_name = value_of("--policy-name")
	game.add_driver(_trainer)
	return true


func _set_up() -> bool:
	var checkpoint := _checkpoint_to_resume()
	if checkpoint.is_empty() and "--resume" in flags:
		_trainer.policy = AgentPolicy.from_file(value_of("--resume"))
		if not _trainer.policy.is_valid():
			return fail(Noggin.last_error())
	if not (_choose_algorithm(checkpoint) and flags.get("--set", []).all(_set_property)):
		return false
	if checkpoint and _trainer.load_checkpoint(checkpoint) != OK:
		return fail(Noggin.last_error())
	if _trainer.steps >= steps:
		return misuse("The checkpoint has %d steps already; give more `--steps`." % _trainer.steps)
	_trainer.total_steps = steps
	_trainer.log_directory = value_of("--log", _trainer.log_directory)
	_trainer.paused = false
	_trainer.learning = true
	_trainer.auto_update = true
	_trainer.background = false
	return true


## A policy stands for the checkpoint that was saved with it.
func _checkpoint_to_resume() -> String:
	var path := value_of("--resume")
	if path.is_empty() or Header.is_checkpoint(path):
		return path
	var beside := _checkpoint_beside(path)
	if not (FileAccess.file_exists(path) and Header.is_checkpoint(beside)):
		return ""
	var is_same := (
		AgentPolicy.from_file(path).stored_bytes == AgentPolicy.from_file(beside).stored_bytes
	)
	return beside if is_same else ""


func _choose_algorithm(checkpoint: String) -> bool:
	var own := _trainer.algorithm.get_class() if _trainer.algorithm != null else ""
	var usual := own if own else _trainer.policy.algorithm_name()
	if checkpoint:
		usual = str(Header.description(checkpoint).structure.get("algorithm"))
	var wanted := value_of("--algorithm", usual if usual else "PPO")
	for name: String in ALGORITHMS:
		if name.nocasecmp_to(wanted) == 0 and ClassDB.class_exists(name):
			if name != own:
				_trainer.algorithm = ClassDB.instantiate(name)
			return true
	return misuse(
		"There is no algorithm `%s`; use %s." % [wanted, ", ".join(ALGORITHMS).to_lower()]
	)


func _set_property(assignment: String) -> bool:
	var algorithm := _trainer.algorithm
	var name := assignment.get_slice("=", 0)
	var names := ClassDB.class_get_property_list(algorithm.get_class(), true).map(
		func(property: Dictionary) -> String: return property.name
	)
	if "=" not in assignment or name not in names:
		var parts := [assignment, algorithm.get_class(), ", ".join(names)]
		return misuse("`--set %s` is not NAME=VALUE with a property of %s: %s." % parts)
	var type := typeof(algorithm.get(name))
	var value: Variant = _parsed(assignment.substr(name.length() + 1), type)
	if value == null:
		return misuse("`--set %s` needs a value of type %s." % [assignment, type_string(type)])
	Noggin.last_error()
	algorithm.set(name, value)
	var refusal := Noggin.last_error()
	return refusal.is_empty() or misuse(refusal + ".")


## Null if the text is no value of that type.
func _parsed(text: String, type: int) -> Variant:
	text = text.strip_edges()
	var is_number := text.is_valid_float()
	match type:
		TYPE_BOOL:
			return {"true": true, "1": true, "false": false, "0": false}.get(text.to_lower())
		TYPE_FLOAT when is_number:
			return text.to_float()
		TYPE_INT when is_number and text.to_float() == floorf(text.to_float()):
			return int(text.to_float())
		TYPE_PACKED_INT32_ARRAY:
			var sizes := Array(text.lstrip("[").rstrip("]").split(",", false)).map(
				_parsed.bind(TYPE_INT)
			)
			if null not in sizes:
				return PackedInt32Array(sizes)
		TYPE_STRING:
			return text
	return null


func _on_progress(seconds_left: float) -> void:
	show_metrics(_trainer.metrics, seconds_left)
	if seconds() - _saved_at >= SAVE_SECONDS:
		_save()


func _save() -> bool:
	_saved_at = seconds()
	var out := value_of("--out")
	if _trainer.policy.save(out) != OK or _trainer.save_checkpoint(_checkpoint_beside(out)) != OK:
		return fail(Noggin.last_error())
	return true


func _report() -> void:
	var metrics := _trainer.metrics
	var figures := [metrics.steps, seconds(), figure_text(metrics.mean_return), value_of("--out")]
	print("Trained to %d steps in %.1f s. Mean return %s. Saved %s" % figures)
	result = {
		"steps": metrics.steps,
		"seconds": seconds(),
		"episodes": metrics.episodes,
		"mean_return": figure_or_null(metrics.mean_return),
		"checkpoint": _checkpoint_beside(value_of("--out")),
	}
