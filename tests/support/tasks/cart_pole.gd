extends LearningAgent
## Gymnasium's CartPole-v1: push a cart left or right to keep its pole up for 500 steps.

const GRAVITY := 9.8
const POLE_MASS := 0.1
const TOTAL_MASS := 1.1
const HALF_LENGTH := 0.5
const FORCE := 10.0
const SECONDS := 0.02
const TRACK_END := 2.4
const MOST_TILT := deg_to_rad(12.0)

var x := 0.0
var speed := 0.0
var angle := 0.0
var spin := 0.0


func _init() -> void:
	max_steps = 500


func _action_space() -> ActionSpace:
	return ActionSpace.create(0, [2])


func _reset() -> void:
	x = randf_range(-0.05, 0.05)
	speed = randf_range(-0.05, 0.05)
	angle = randf_range(-0.05, 0.05)
	spin = randf_range(-0.05, 0.05)


func _observe() -> PackedFloat32Array:
	return [x, speed, angle, spin]


func _act(action: PackedFloat32Array) -> void:
	var force := FORCE if action[0] == 1.0 else -FORCE
	var cosine := cos(angle)
	var sine := sin(angle)
	var push := (force + POLE_MASS * HALF_LENGTH * spin * spin * sine) / TOTAL_MASS
	var inertia := HALF_LENGTH * (4.0 / 3.0 - POLE_MASS * cosine * cosine / TOTAL_MASS)
	var turn := (GRAVITY * sine - cosine * push) / inertia
	x += SECONDS * speed
	speed += SECONDS * (push - POLE_MASS * HALF_LENGTH * turn * cosine / TOTAL_MASS)
	angle += SECONDS * spin
	spin += SECONDS * turn
	add_reward(1.0)
	if absf(x) > TRACK_END or absf(angle) > MOST_TILT:
		end_episode()
