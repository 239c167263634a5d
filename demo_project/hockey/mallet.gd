extends LearningAgent2D
## A mallet whose action is the place to go to. It sees and acts as if it played on the left, so a
## policy cloned from one side can play the other.

const Puck := preload("res://hockey/puck.gd")

const RADIUS := 28.0
const SPEED := 900.0

var puck: Puck
## -1 on the left, 1 on the right.
var side := -1
## Returns the place on the rink where the player, or a script, wants the mallet.
var hand: Callable

var _goal := Vector2.ZERO


func _ready() -> void:
	_act([0.0, 0.0])
	position = _goal


func _action_space() -> ActionSpace:
	return ActionSpace.new().add_continuous("place", 2)


# Not its own position: a clone would learn to stay where it is, which is nearly always right.
func _observe() -> PackedFloat32Array:
	return [-side * puck.position.x, puck.position.y, -side * puck.velocity.x, puck.velocity.y]


func _demonstrate() -> PackedFloat32Array:
	var action: Vector2 = (_half().affine_inverse() * hand.call()).clampf(-1.0, 1.0)
	return [action.x, action.y]


func _act(action: PackedFloat32Array) -> void:
	_goal = _half() * Vector2(action[0], action[1])


func _physics_process(delta: float) -> void:
	if not active:
		_act(_demonstrate())
	var before := position
	position = position.move_toward(_goal, SPEED * delta)
	puck.bounce(position, RADIUS, (position - before) / delta)


# From an action's -1 to 1, to this side's half of the rink.
func _half() -> Transform2D:
	var middle := Vector2(side * Puck.HALF_RINK.x / 2.0, 0.0)
	var reach := Vector2(absf(middle.x), Puck.HALF_RINK.y) - Vector2.ONE * RADIUS
	return Transform2D(Vector2(-side * reach.x, 0.0), Vector2(0.0, reach.y), middle)
