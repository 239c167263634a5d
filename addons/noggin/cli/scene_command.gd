extends "../command.gd"
## What `train` and `evaluate` share: their arguments, and running a scene at full speed.

const GameScene := preload("game_scene.gd")

## A run that takes no step for this many ticks and this long has failed. Later on it gets ten
## times as long, since agents may well be away between rounds.
const PATIENCE_TICKS := 3600
const PATIENCE_MSEC := 2000
const PROGRESS_MSEC := 1000

var scene_path := ""
## Each flag's values, in order.
var flags := {}
var steps := 0
var game: GameScene

var _start_msec := 0


## Reads `SCENE` and `--flag value` or `--flag=value`. Returns false after a failure.
func read_arguments(arguments: PackedStringArray, required: Array, optional: Array) -> bool:
	var rest := Array(arguments)
	while not rest.is_empty():
		var argument: String = rest.pop_front()
		var flag := argument.get_slice("=", 0)
		if flag in required or flag in optional:
			if flag == argument and rest.is_empty():
				return misuse("`%s` needs a value." % flag)
			var value: String = argument.substr(flag.length() + 1)
			flags.get_or_add(flag, []).append(rest.pop_front() if flag == argument else value)
		elif scene_path.is_empty() and not argument.begins_with("-"):
			scene_path = argument
		else:
			return misuse("Unknown argument `%s`." % argument)
	var missing := required.filter(func(flag: String) -> bool: return flag not in flags)
	if scene_path.is_empty() or not missing.is_empty():
		return misuse("Give %s." % ("a scene" if scene_path.is_empty() else "`%s`" % missing[0]))
	return _read_numbers()


func value_of(flag: String, otherwise := "") -> String:
	return flags[flag][-1] if flag in flags else otherwise


## Like `fail`, for a mistake in the arguments.
func misuse(message: String) -> bool:
	was_misused = true
	return fail(message + " See --help.")


## Returns false.
func fail(message: String) -> bool:
	failure = message
	return false


## Seeds and instantiates the scene, which does not run yet.
func open_scene() -> bool:
	# The project's autoloads are in the tree from the first frame on.
	await Engine.get_main_loop().process_frame
	_seed()
	game = GameScene.new()
	failure = game.open(scene_path)
	return failure.is_empty()


## The scene's driver among these that `--policy-name` asks for, or else the first, or null.
func pick(drivers: Array[Node]) -> Node:
	for driver: Node in drivers:
		if "--policy-name" not in flags or driver.get("policy_name") == value_of("--policy-name"):
			return driver
	return null


## Runs the scene until `driver` has taken `steps`. `on_progress` is called with the seconds left
## after the first step and then every second.
func run_scene(driver: Node, on_progress: Callable) -> bool:
	var tree: SceneTree = Engine.get_main_loop()
	var first: int = driver.get("steps")
	var taken := first
	var idle_ticks := 0
	_start_msec = Time.get_ticks_msec()
	var moved_msec := _start_msec
	var shown_msec := -PROGRESS_MSEC
	await game.start()
	# Games call randomize() as they start.
	_seed()
	while taken < steps and failure.is_empty():
		await tree.process_frame
		game.keep_pace()
		if not is_instance_valid(driver):
			return fail("The game freed the scene's driver after %d steps." % taken)
		var now := Time.get_ticks_msec()
		if driver.get("steps") == taken:
			idle_ticks += 1
			var grace := 1 if taken == first else 10
			if idle_ticks > grace * PATIENCE_TICKS and now - moved_msec > grace * PATIENCE_MSEC:
				return fail(_why_idle(taken))
			continue
		taken = driver.get("steps")
		idle_ticks = 0
		moved_msec = now
		if now - shown_msec >= PROGRESS_MSEC:
			shown_msec = now
			on_progress.call(seconds() * maxi(steps - taken, 0) / (taken - first))
	return failure.is_empty()


func seconds() -> float:
	return (Time.get_ticks_msec() - _start_msec) / 1000.0


func show_metrics(metrics: Dictionary, seconds_left: float) -> void:
	var left := ceili(seconds_left)
	@warning_ignore("integer_division")
	var clock := "%d:%02d:%02d" % [left / 3600, left / 60 % 60, left % 60]
	var figures := [metrics.steps, steps, figure_text(metrics.mean_return), clock]
	show_progress("%d of %d steps, mean return %s, time left %s" % figures)


static func figure_text(figure: float) -> String:
	return "unknown" if is_nan(figure) else String.num(figure, 3)


## JSON has no NaN.
static func figure_or_null(figure: float) -> Variant:
	if is_finite(figure):
		return figure
	return null


func _read_numbers() -> bool:
	var count := value_of("--steps").replace("_", "")
	if not count.is_valid_float() or count.to_float() < 1.0 or count.to_float() > 1e18:
		return misuse("`--steps` is `%s`; give a number from 1." % count)
	steps = count.to_int() if count.is_valid_int() else int(count.to_float())
	if not value_of("--seed", "0").is_valid_int():
		return misuse("`--seed` is `%s`; give a whole number." % value_of("--seed"))
	return true


func _seed() -> void:
	if "--seed" in flags:
		seed(value_of("--seed").to_int())
		Noggin.seed(value_of("--seed").to_int())


func _why_idle(taken: int) -> String:
	var cause := Noggin.last_error()
	if cause.is_empty():
		cause = (
			"The scene needs an active node whose script extends LearningAgent, LearningAgent2D or"
			+ " LearningAgent3D, or a Godot RL Agents controller."
		)
	return "No agent is deciding, after %d steps. %s" % [taken, cause]
