extends LearningAgent
## Gymnasium's Acrobot-v1: swing the tip of two hanging links above a line, within 500 steps.
## Both links have a mass, a length and an inertia of 1, with their centre half way along.

const GRAVITY := 9.8
const SECONDS := 0.2

## Both angles, then both spins.
var state := Vector4.ZERO


func _init() -> void:
	max_steps = 500


func _action_space() -> ActionSpace:
	return ActionSpace.create(0, [3])


func _reset() -> void:
	for index: int in 4:
		state[index] = randf_range(-0.1, 0.1)


func _observe() -> PackedFloat32Array:
	return [cos(state.x), sin(state.x), cos(state.y), sin(state.y), state.z, state.w]


func _act(action: PackedFloat32Array) -> void:
	var torque := action[0] - 1.0
	var k1 := _rates(state, torque)
	var k2 := _rates(state + k1 * SECONDS / 2.0, torque)
	var k3 := _rates(state + k2 * SECONDS / 2.0, torque)
	var k4 := _rates(state + k3 * SECONDS, torque)
	state += (k1 + 2.0 * k2 + 2.0 * k3 + k4) * SECONDS / 6.0
	state.x = wrapf(state.x, -PI, PI)
	state.y = wrapf(state.y, -PI, PI)
	state.z = clampf(state.z, -4.0 * PI, 4.0 * PI)
	state.w = clampf(state.w, -9.0 * PI, 9.0 * PI)
	if -cos(state.x) - cos(state.x + state.y) > 1.0:
		end_episode()
	else:
		add_reward(-1.0)


func _rates(at: Vector4, torque: float) -> Vector4:
	var sine := sin(at.y)
	var inertia := 3.5 + cos(at.y)
	var coupling := 1.25 + 0.5 * cos(at.y)
	var outer := 0.5 * GRAVITY * sin(at.x + at.y)
	var inner := 1.5 * GRAVITY * sin(at.x) - (0.5 * at.w + at.z) * at.w * sine + outer
	var drive := torque + coupling / inertia * inner - 0.5 * at.z * at.z * sine - outer
	var second := drive / (1.25 - coupling * coupling / inertia)
	return Vector4(at.z, at.w, -(coupling * second + inner) / inertia, second)
