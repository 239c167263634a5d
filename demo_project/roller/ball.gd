extends LearningAgent3D
## A rigid ball on a round table of its own. It is paid for rolling to the target without falling.

const TABLE_RADIUS := 3.0
const TABLE_HEIGHT := 0.4
const RADIUS := 0.5
const REACH := 0.8
const FORCE := 12.0

var body := RigidBody3D.new()
var target := Node3D.new()
var has_arrived := false

var _distance := 0.0


func _init() -> void:
	max_steps = 60
	var slab := CylinderShape3D.new()
	slab.radius = TABLE_RADIUS
	slab.height = TABLE_HEIGHT
	var table := StaticBody3D.new()
	table.position.y = -TABLE_HEIGHT / 2.0
	_add_body(table, slab)
	var sphere := SphereShape3D.new()
	sphere.radius = RADIUS
	body.can_sleep = false
	body.linear_damp = 0.6
	body.position.y = RADIUS
	_add_body(body, sphere)
	add_child(target)


func _action_space() -> ActionSpace:
	return ActionSpace.new().add_continuous("push", 2)


func _reset() -> void:
	if body.position.length() > TABLE_RADIUS:
		body.position = Vector3.UP * RADIUS
		body.linear_velocity = Vector3.ZERO
		body.angular_velocity = Vector3.ZERO
	has_arrived = false
	_distance = 0.0
	while _distance < 2.0:
		var place := Vector2.from_angle(randf() * TAU) * randf_range(0.5, TABLE_RADIUS - 0.6)
		target.position = Vector3(place.x, RADIUS, place.y)
		_distance = body.position.distance_to(target.position)


func _observe() -> PackedFloat32Array:
	var way := target.position - body.position
	var velocity := body.linear_velocity
	return [way.x, way.z, velocity.x, velocity.z, body.position.x, body.position.z]


func _act(action: PackedFloat32Array) -> void:
	body.constant_force = Vector3(action[0], 0.0, action[1]) * FORCE
	var distance := body.position.distance_to(target.position)
	# A little for every step closer, so that it has something to learn from before its first hit.
	add_reward(0.1 * (_distance - distance))
	_distance = distance
	has_arrived = distance < REACH
	if has_arrived:
		add_reward(1.0)
		end_episode()
	elif has_fallen():
		add_reward(-1.0)
		end_episode()


func has_fallen() -> bool:
	return body.position.length() > TABLE_RADIUS + 1.0


func _add_body(added: PhysicsBody3D, shape: Shape3D) -> void:
	var collision := CollisionShape3D.new()
	collision.shape = shape
	added.add_child(collision)
	add_child(added)
