extends SceneTree
## 64 round agents among 60 boxes, in a walled arena, each with 16 rays of 200 pixels.
##
## Times whole physics ticks in which the agents move, less the same ticks without rays. `nodes`
## update themselves in each tick; `forced` ones are disabled, and updated as they are read.

const AGENTS := 64
const RAYS := 16
const BOXES := 60
const REACH := 200.0
const ARENA := 1600.0
const TICKS := 8

var _sensors: Array[RaySensor2D] = []
var _casts: Array[RayCast2D] = []
var _agents: Array[Node2D] = []


func _initialize() -> void:
	var options: Dictionary = JSON.parse_string(OS.get_cmdline_user_args()[0])
	await process_frame
	_build()
	var times := {"noggin": [], "nodes": [], "forced": []}
	for _round: int in options.rounds:
		var idle := await _tick_microseconds(_read_nothing)
		_attach(_sensors)
		times.noggin.append(await _tick_microseconds(_read_sensors) - idle)
		var expected := _read_sensors()
		_detach(_sensors)
		_attach(_casts)
		if not Tensor.create(_read_forced()).all_close(expected, 0.0, 1e-3):
			push_error("the sensors disagree with the nodes")
		times.forced.append(await _tick_microseconds(_read_forced) - idle)
		_enable_casts(true)
		times.nodes.append(await _tick_microseconds(_read_nodes) - idle)
		_enable_casts(false)
		_detach(_casts)
	_attach(_sensors)
	_attach(_casts)
	print("reply ", JSON.stringify(times))
	quit()


## The first tick, which warms the caches, does not count.
func _tick_microseconds(read: Callable) -> float:
	var start := 0
	for tick: int in TICKS + 1:
		if tick == 1:
			start = Time.get_ticks_usec()
		read.call()
		for agent: Node2D in _agents:
			agent.translate(agent.transform.x)
			agent.rotate(0.02)
		await physics_frame
	return float(Time.get_ticks_usec() - start) / TICKS


## Shares the nodes out among the agents, in order.
func _attach(nodes: Array) -> void:
	for index: int in nodes.size():
		_agents[floori(float(index) * AGENTS / nodes.size())].add_child(nodes[index])


func _detach(nodes: Array) -> void:
	for node: Node in nodes:
		node.get_parent().remove_child(node)


func _enable_casts(enabled: bool) -> void:
	for cast: RayCast2D in _casts:
		cast.enabled = enabled


func _read_nothing() -> void:
	pass


func _read_sensors() -> PackedFloat32Array:
	var values := PackedFloat32Array()
	for sensor: RaySensor2D in _sensors:
		values.append_array(sensor.observe())
	return values


func _read_forced() -> PackedFloat32Array:
	for cast: RayCast2D in _casts:
		cast.force_raycast_update()
	return _read_nodes()


func _read_nodes() -> PackedFloat32Array:
	var values := PackedFloat32Array()
	for cast: RayCast2D in _casts:
		if cast.is_colliding():
			values.append(
				1.0 - cast.global_position.distance_to(cast.get_collision_point()) / REACH
			)
		else:
			values.append(0.0)
	return values


func _build() -> void:
	seed(1)
	for side: int in 4:
		var turn := Transform2D(side * PI / 2, Vector2.ZERO)
		_add(StaticBody2D.new(), _box(20, ARENA), turn.translated_local(Vector2(ARENA / 2, 0)))
	for _index: int in BOXES:
		_add(StaticBody2D.new(), _box(randf_range(30, 120), randf_range(30, 120)), _anywhere())
	for _index: int in AGENTS:
		var agent := CharacterBody2D.new()
		var circle := CircleShape2D.new()
		circle.radius = 16
		_add(agent, circle, _anywhere())
		_agents.append(agent)
		_make_rays()


func _make_rays() -> void:
	var sensor := RaySensor2D.new()
	sensor.ray_count = RAYS
	sensor.ray_length = REACH
	_sensors.append(sensor)
	for ray: int in RAYS:
		var cast := RayCast2D.new()
		cast.enabled = false
		cast.target_position = Vector2.from_angle(TAU * ((ray + 0.5) / RAYS - 0.5)) * REACH
		_casts.append(cast)


func _add(body: Node2D, shape: Shape2D, pose: Transform2D) -> void:
	var collision := CollisionShape2D.new()
	collision.shape = shape
	body.add_child(collision)
	body.transform = pose
	root.add_child(body)


func _box(width: float, height: float) -> Shape2D:
	var box := RectangleShape2D.new()
	box.size = Vector2(width, height)
	return box


func _anywhere() -> Transform2D:
	return Transform2D(randf() * TAU, Vector2(randf() - 0.5, randf() - 0.5) * ARENA)
