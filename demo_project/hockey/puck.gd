extends Node2D
## The puck, on a rink whose middle is at the origin. It never comes to rest.

## `side` is that of the mallet that has won the point.
signal scored(side: int)

const HALF_RINK := Vector2(420, 250)
const HALF_GOAL := 110.0
const RADIUS := 15.0
const FASTEST := 820.0
const SLOWEST_ACROSS := 170.0
## A puck that is held in one half for this many seconds is served to the other.
const LONGEST_HOLD := 7.0

var velocity := Vector2.ZERO

var _held_seconds := 0.0


func _init() -> void:
	serve(-1)


func serve(toward: int) -> void:
	position = Vector2.ZERO
	_held_seconds = 0.0
	velocity = Vector2(toward, 0).rotated(randf_range(-0.8, 0.8)) * 300.0


## Bounces off a disc that moves at `disc_velocity`, if it touches it.
func bounce(center: Vector2, radius: float, disc_velocity: Vector2) -> void:
	if position.distance_to(center) < radius + RADIUS:
		var normal := center.direction_to(position)
		position = center + normal * (radius + RADIUS)
		velocity -= normal * minf((velocity - disc_velocity).dot(normal), 0.0) * 1.8


func _physics_process(delta: float) -> void:
	velocity = velocity.limit_length(FASTEST) * (1.0 - 0.3 * delta)
	if absf(velocity.x) < SLOWEST_ACROSS:
		velocity.x += (1.0 if velocity.x > 0.0 else -1.0) * 300.0 * delta
	var half := signf(position.x)
	position += velocity * delta
	_held_seconds = _held_seconds + delta if signf(position.x) == half else 0.0
	if _held_seconds > LONGEST_HOLD:
		serve(-int(half))
	var limit := HALF_RINK - Vector2.ONE * RADIUS
	if absf(position.x) > limit.x and absf(position.y) < HALF_GOAL:
		var conceding := int(signf(position.x))
		scored.emit(-conceding)
		serve(conceding)
	for axis: int in 2:
		if absf(position[axis]) > limit[axis]:
			velocity[axis] = -signf(position[axis]) * absf(velocity[axis])
	position = position.clamp(-limit, limit)
