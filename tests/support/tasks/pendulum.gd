extends LearningAgent
## Gymnasium's Pendulum-v1: swing a pendulum up with a weak motor and hold it, for 200 steps.

const GRAVITY := 10.0
const MOST_TORQUE := 2.0
const MOST_SPIN := 8.0
const SECONDS := 0.05

var angle := 0.0
var spin := 0.0


func _init() -> void:
	max_steps = 200


func _action_space() -> ActionSpace:
	return ActionSpace.create(1)


func _reset() -> void:
	angle = randf_range(-PI, PI)
	spin = randf_range(-1.0, 1.0)


func _observe() -> PackedFloat32Array:
	return [cos(angle), sin(angle), spin]


func _act(action: PackedFloat32Array) -> void:
	var torque := action[0] * MOST_TORQUE
	add_reward(-(wrapf(angle, -PI, PI) ** 2 + 0.1 * spin * spin + 0.001 * torque * torque))
	spin += (1.5 * GRAVITY * sin(angle) + 3.0 * torque) * SECONDS
	spin = clampf(spin, -MOST_SPIN, MOST_SPIN)
	angle += spin * SECONDS
