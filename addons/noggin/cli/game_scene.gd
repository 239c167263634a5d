extends RefCounted
## A game's scene, made ready to run headless as fast as the CPU allows.

## A power of two, so that the physics step stays the same to the last bit.
const SPEED := 16384
## A larger time scale is taken to include SPEED already.
const MOST_OWN_TIME_SCALE := 128.0
## What Godot RL Agents' Sync node uses.
const SYNC_ACTION_REPEAT := 8
const SYNC_TICKS_PER_SECOND := 60

var root: Node

var _action_repeat := 1
var _had_sync := false
var _stand_ins := CSharpStandIns.new()


## Loads each C# file as an empty resource. Without C#, whatever refers to one would not load.
class CSharpStandIns:
	extends ResourceFormatLoader

	func _get_recognized_extensions() -> PackedStringArray:
		return ["cs"]

	func _handles_type(type: StringName) -> bool:
		return type in [&"Script", &"CSharpScript", &"Resource"]

	func _get_resource_type(path: String) -> String:
		return "Script" if path.get_extension() == "cs" else ""

	func _load(_path: String, _original: String, _threads: bool, _cache_mode: int) -> Variant:
		# Not a GDScript, whose source Godot would then look for in the file.
		return Resource.new()


## Instantiates the scene, without its Sync nodes. Returns what went wrong, if anything.
func open(path: String) -> String:
	if not ClassDB.class_exists(&"CSharpScript"):
		ResourceLoader.add_resource_format_loader(_stand_ins)
	path = ProjectSettings.localize_path(path)
	if not ResourceLoader.exists(path):
		return "There is no scene `%s`." % path
	var scene := load(path) as PackedScene
	root = scene.instantiate() if scene != null else null
	if root == null:
		return "`%s` did not load as a scene. Has Godot imported the project (--import)?" % path
	for node: Node in root.find_children("*", "", true, false):
		if is_instance_valid(node) and _is_sync(node):
			var repeat: Variant = node.get("action_repeat")
			_action_repeat = repeat if repeat != null else _stored_repeat(scene, node)
			_had_sync = true
			node.free()
	return ""


func close() -> void:
	if is_instance_valid(root):
		root.free()
	if not ClassDB.class_exists(&"CSharpScript"):
		ResourceLoader.remove_resource_format_loader(_stand_ins)


## The scene's nodes of these classes, in order.
func find(classes: Array[String]) -> Array[Node]:
	var found: Array[Node] = [root]
	found.append_array(root.find_children("*", "", true, false))
	return found.filter(func(node: Node) -> bool: return classes.any(node.is_class))


## Adds a driver for all agents, with the `action_repeat` of the Sync node if there was one.
func add_driver(driver: Node) -> void:
	driver.set("action_repeat", _action_repeat)
	root.add_child(driver, true)


## From here on, every frame is one physics tick, and follows the last one at once.
func start() -> void:
	var tree: SceneTree = Engine.get_main_loop()
	if _had_sync:
		Engine.physics_ticks_per_second = SYNC_TICKS_PER_SECOND
	tree.root.add_child(root)
	tree.current_scene = root
	for trainer: PolicyTrainer in find(["PolicyTrainer"]):
		trainer.speed_up = 1.0
	# The engine settles its old clock's remainder with one negative delta, which must reach nobody.
	var was_paused := tree.paused
	tree.paused = true
	keep_pace()
	Engine.max_physics_steps_per_frame = 1
	Engine.physics_jitter_fix = 0.0
	Engine.max_fps = 0
	OS.low_processor_usage_mode_sleep_usec = 0
	await tree.process_frame
	await tree.process_frame
	tree.paused = was_paused


## Call it every frame, since a game may set the engine's pace itself, as for slow motion.
func keep_pace() -> void:
	if Engine.time_scale < MOST_OWN_TIME_SCALE:
		Engine.time_scale *= SPEED
	if Engine.physics_ticks_per_second < SPEED:
		Engine.physics_ticks_per_second *= SPEED


## Games hold many versions of the script, and may extend it.
func _is_sync(node: Node) -> bool:
	var script: Script = node.get_script()
	if script == null:
		return false
	var is_named_so := (
		node.name == &"Sync"
		or script.get_global_name() == &"Sync"
		or script.resource_path.get_file() == "sync.gd"
	)
	if "action_repeat" in node and not node.has_method("get_obs"):
		return is_named_so or node.has_method("connect_to_server")
	return is_named_so and "godot_rl" in script.resource_path


## For a Sync node whose script does not compile here.
func _stored_repeat(scene: PackedScene, sync: Node) -> int:
	var state := scene.get_state()
	for node: int in state.get_node_count():
		for property: int in state.get_node_property_count(node):
			var is_repeat := state.get_node_property_name(node, property) == &"action_repeat"
			if is_repeat and state.get_node_name(node) == sync.name:
				return state.get_node_property_value(node, property)
	return SYNC_ACTION_REPEAT
