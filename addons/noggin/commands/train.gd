extends "../cli/scene_command.gd"
## Trains a scene's agents. The trainers decide when to update and to save.

const FileNames := preload("../cli/file_names.gd")
const RunReport := preload("../cli/run_report.gd")
const TrainingRun := preload("../cli/training_run.gd")
const TrainingStart := preload("../cli/training_start.gd")
const Workers := preload("../cli/workers.gd")

const OPTIONAL := [
	"--algorithm",
	"--seed",
	"--resume",
	"--log",
	"--set",
	"--policy-name",
	"--copies",
	"--report",
	"--device"
]
const NAMELESS := "policy"
const HELP := """SCENE --steps N --out FILE [OPTIONS] [--json]

Trains the scene's agents as fast as the CPU allows, with its PolicyTrainer, or with a new one if
it has no driver. Every 5 seconds, at the end and on Ctrl-C, it saves the policy, and beside it a
checkpoint named NAME.checkpoint.safetensors. The scene's other trainers are saved in the same
folder, each under its policy_name.

  --steps N           Stop at this many decisions, summed over agents and resumed runs.
  --out FILE          Where the policy goes: .safetensors, .tres or .res.
  --algorithm NAME    ppo, sac, dqn or neuroevolution. By default the scene's, or else ppo.
  --set NAME=VALUE    Set a property of the algorithm: --set gamma=0.9 --set net_arch=128,128
  --device NAME       Where updates run: cpu, gpu, gpu:1 or auto. By default the scene's, or cpu.
  --copies N          Run the scene N times over, each copy in a world of its own.
  --workers N         Have N more Godots play the scene, up to 64. Give about one for each core.
  --worker-timeout S  Replace a worker whose agents do not decide for S seconds. By default 60.
  --seed N            Seed Noggin and Godot's global generator.
  --resume FILE       Go on from a checkpoint, or from a policy.
  --log DIR           Write the metrics for TensorBoard.
  --report DIR        Keep the metrics there as JSON, and stop once DIR has a file named stop.
  --policy-name NAME  The trainer that these flags are about, if there are several.
  --json              Print steps, seconds and mean_return as one last line."""

var _picked: TrainingRun
var _others: Array[TrainingRun] = []
var _file_names: FileNames
var _run_report: RunReport
var _workers := Workers.new()
## The command's own trainer, in a scene that has none.
var _stand_in: PolicyTrainer
var _steps_at_start := 0
var _updates_at_start := 0
## The metrics at the end of the training. Freeing the scene cuts the episodes under way short.
var _figures := {}


func help() -> String:
	return HELP


func run(arguments: PackedStringArray) -> void:
	if not read_arguments(arguments, ["--steps", "--out"], OPTIONAL + Workers.FLAGS):
		return
	if not _workers.read_flags(self):
		return
	var out := value_of("--out")
	if out.get_extension().to_lower() not in ["safetensors", "tres", "res"]:
		misuse("`--out` must end in .safetensors, .tres or .res.")
		return
	if not _has_device(value_of("--device", "cpu").strip_edges().to_lower()):
		return
	_picked = TrainingRun.new(out)
	_file_names = FileNames.new([out.get_file().get_basename()])
	if "--report" in flags:
		_run_report = RunReport.new(value_of("--report"), "--resume" in flags)
		failure = _run_report.problem
	if failure.is_empty():
		await run_scene()
	if failure.is_empty():
		_report()
	if _run_report != null:
		_run_report.finish(steps_taken(), steps, failure)


func arrange(arrivals: Array[Node]) -> void:
	for driver in arrivals:
		if driver is PolicyTrainer:
			_admit(driver)
	if not _others.is_empty():
		_move_to_successors()
	if _picked.trainer == null and game.has_agents():
		_make_up_for_trainer()
	if _picked.trainer != null:
		_picked.trainer.total_steps = steps
	if (
		_picked.cannot_save()
		or _others.any(func(other: TrainingRun) -> bool: return other.cannot_save())
	):
		fail(Noggin.last_error())


func is_arranged() -> bool:
	return _picked.trainer != null


func conclude() -> void:
	var could_save := not _picked.cannot_save()
	if failure.is_empty():
		# They have no `total_steps` at which they would learn from what is left.
		for training in _others:
			training.keeper().update()
	for training: TrainingRun in [_picked] + _others:
		if training.save() != OK and failure.is_empty():
			fail(Noggin.last_error())
	if failure and _picked.keeper().updates > _updates_at_start and could_save:
		failure += " The training so far is in %s." % _picked.path


## The first decision has shown that the scene works, and has started the run.
func play_elsewhere() -> void:
	if _workers.count > 0 and _picked.trainer != null and failure.is_empty():
		if _steps_at_start < steps_taken() and steps_taken() < steps:
			_workers.play(self, _picked.trainer, _trainer_for_workers)


func is_asked_to_stop() -> bool:
	return _run_report != null and _run_report.look(_picked.keeper(), steps)


func steps_taken() -> int:
	return _picked.keeper().steps


func metrics() -> Dictionary:
	return _picked.keeper().metrics


func is_finished() -> bool:
	return not _figures.is_empty()


func why_idle() -> String:
	var drivers := game.drivers.filter(may_pick)
	if _picked.trainer != null or drivers.is_empty():
		return super()
	var advice := "Add a PolicyTrainer for the agents that are to learn."
	return "The scene has a %s but no PolicyTrainer. %s" % [drivers[0].get_class(), advice]


func _admit(trainer: PolicyTrainer) -> void:
	var has_stand_in := is_instance_valid(_stand_in) and _picked.trainer == _stand_in
	if not may_pick(trainer) or (_picked.trainer != null and not has_stand_in):
		_run_for_other(trainer)
		return
	if has_stand_in:
		_picked.withdraw()
		var is_of_same_scene := _stand_in.get_parent().is_ancestor_of(trainer)
		var has_learned := _picked.keeper().updates > _updates_at_start
		_stand_in.free()
		# The game has made its trainer late, and that one's settings are to count.
		if not has_learned or (picked_name == null and is_of_same_scene):
			if has_learned:
				_picked.save()
			_picked = TrainingRun.new(_picked.path)
	picked_name = trainer.policy_name
	_pick(trainer)


func _move_to_successors() -> void:
	var runs := [_picked] + _others
	for index in runs.size():
		var training: TrainingRun = runs[index]
		if training.trainer != null or not training.has_begun():
			continue
		for later: TrainingRun in runs.slice(index + 1):
			if later.has_successor_for(training.policy_name, training.since):
				var give := _pick if training == _picked else _give_other.bind(training)
				give.call(later.release())
				break


func _make_up_for_trainer() -> void:
	var drivers := game.drivers.filter(may_pick)
	if drivers.is_empty():
		_stand_in = PolicyTrainer.new()
		_stand_in.policy_name = picked_name if picked_name != null else ""
		_stand_in.action_repeat = _picked.keeper().action_repeat
		game.add_main_driver(_stand_in)
		_pick(_stand_in)
	elif drivers[0] is RemoteTrainer:
		# It would wait for Python and then quit, while other drivers may yet get a trainer.
		fail(why_idle())


func _has_device(name: String) -> bool:
	if name in ["cpu", "auto"] or ("gpu:0" if name == "gpu" else name) in Noggin.devices():
		return true
	misuse("There is no device `%s` here. Use auto or %s." % [name, ", ".join(Noggin.devices())])
	return false


func _pick(trainer: PolicyTrainer) -> void:
	if not (_picked.has_begun() or _start(trainer)):
		return
	trainer.log_directory = value_of("--log", trainer.log_directory)
	trainer.device = value_of("--device", trainer.device)
	_picked.give_to(trainer)
	if not trainer.finished.is_connected(_on_finished):
		trainer.finished.connect(_on_finished)
	trainer.paused = false
	trainer.learning = true
	trainer.auto_update = true


func _on_finished() -> void:
	if steps_taken() >= steps:
		_figures = metrics()


func _start(trainer: PolicyTrainer) -> bool:
	var start := TrainingStart.new(self, trainer)
	var shares := func(other: Node) -> bool: return other.get(&"algorithm") == trainer.algorithm
	if "--set" in flags and trainer.algorithm and game.drivers.filter(shares).size() > 1:
		trainer.algorithm = trainer.algorithm.duplicate()
	if "--resume" in flags and not start.resume(value_of("--resume")):
		return false
	if not start.choose_algorithm(value_of("--algorithm")):
		return false
	if not flags.get("--set", []).all(start.change_setting):
		return false
	if trainer == _stand_in and trainer.policy.is_valid() and not is_instance_valid(game.sync):
		trainer.action_repeat = trainer.policy.action_repeat
	_steps_at_start = trainer.steps
	_updates_at_start = trainer.updates
	var advice := "The checkpoint has %d steps already; give more `--steps`."
	return trainer.steps < steps or misuse(advice % trainer.steps)


func _run_for_other(trainer: PolicyTrainer) -> void:
	var is_its := func(training: TrainingRun) -> bool:
		return training.trainer == null and training.policy_name == trainer.policy_name
	var index := _others.find_custom(is_its)
	if index < 0:
		var name := _file_names.claim(trainer.policy_name if trainer.policy_name else NAMELESS)
		_others.append(TrainingRun.new(_beside(_picked.path, name)))
		var earlier := NogginCommandLine.checkpoint_beside(_beside(value_of("--resume"), name))
		if "--resume" in flags and FileAccess.file_exists(earlier):
			if not TrainingStart.new(self, trainer).resume(earlier):
				return
	_give_other(trainer, _others[index])


func _give_other(trainer: PolicyTrainer, training: TrainingRun) -> void:
	if "--log" in flags:
		trainer.log_directory = value_of("--log").path_join(training.path.get_file().get_basename())
	training.give_to(trainer)


func _trainer_for_workers(path: String, policy_name: String) -> PolicyTrainer:
	for training: TrainingRun in [_picked] + _others:
		if training.path == path:
			return training.keeper()
	# The command's own scene has not come as far as this trainer.
	var trainer := PolicyTrainer.new()
	trainer.policy_name = policy_name
	trainer.auto_step = false
	game.add_driver(trainer, game.root if game.root != null else _tree.root)
	_others.append(TrainingRun.new(path))
	_give_other(trainer, _others[-1])
	return trainer


static func _beside(path: String, name: String) -> String:
	return path.get_base_dir().path_join(name + "." + path.get_extension())


func _report() -> void:
	var others := {}
	for training in _others:
		if training.keeper().updates > 0:
			others[training.path] = training.policy_name
			print("Saved another trainer's policy as %s" % training.path)
	var figures := _figures if _figures else metrics()
	var text := "Trained to %d steps in %.1f s. Mean return %s. Saved %s"
	var means := figure_text(figures.mean_return) + teaching_text(figures)
	print(text % [figures.steps, seconds(), means, _picked.path])
	result = {
		"steps": figures.steps,
		"seconds": seconds(),
		"episodes": figures.episodes,
		"mean_return": figure_or_null(figures.mean_return),
		"checkpoint": NogginCommandLine.checkpoint_beside(_picked.path),
		"others": others,
		"replaced_workers": _workers.replacements,
	}
	result.merge(teaching_figures(figures))
