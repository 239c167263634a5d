extends LearningAgent2D
## A car that sees only its rays and its speed. It earns the distance that it covers along the road.

signal crashed

const Track := preload("res://cars/track.gd")

const SLOWEST := 60.0
const FASTEST := 340.0
const ACCELERATION := 300.0
## Radians per second at any speed, so that a fast car must brake for a tight bend.
const TURN_RATE := 3.2
const HALF_WIDTH := 5.0

var track: Track
var rays := RaySensor2D.new()
## The laps that it has driven in this episode, with their fraction.
var laps := 0.0
## True from an episode's first decision until a crash.
var is_driving := false

var _speed := 0.0
var _steering := 0.0
var _throttle := 0.0
var _along := 0.0


func _init() -> void:
	max_steps = 180
	rays.ray_count = 7
	rays.ray_length = 170.0
	rays.field_of_view = 180.0
	add_child(rays)


func _action_space() -> ActionSpace:
	return ActionSpace.new().add_continuous("steering", 1).add_continuous("throttle", 1)


func _reset() -> void:
	transform = track.middle.sample_baked_with_rotation(0.0)
	move_local_y(randf_range(-12.0, 12.0))
	_speed = SLOWEST
	_along = 0.0
	laps = 0.0
	is_driving = false


func _observe() -> PackedFloat32Array:
	return rays.observe() + PackedFloat32Array([_speed / FASTEST])


func _act(action: PackedFloat32Array) -> void:
	_steering = action[0]
	_throttle = action[1]
	is_driving = true


func _physics_process(delta: float) -> void:
	if not is_driving:
		return
	_speed = clampf(_speed + _throttle * ACCELERATION * delta, SLOWEST, FASTEST)
	rotation += _steering * TURN_RATE * delta
	position += transform.x * _speed * delta

	var along := track.middle.get_closest_offset(position)
	var gain := wrapf((along - _along) / track.middle.get_baked_length(), -0.5, 0.5)
	_along = along
	laps += gain
	add_reward(gain)
	if position.distance_to(track.middle.sample_baked(along)) > Track.HALF_WIDTH - HALF_WIDTH:
		is_driving = false
		crashed.emit()
		end_episode()
