extends LearningAgent
## Observes its episode's number, its decisions in that episode, and the physics ticks since its
## reset. It earns its action's first number, and notes what it is asked to do.

var space: ActionSpace
var mask := PackedByteArray()
## Decisions after which an episode ends; 0 is never.
var lifetime := 0
var actions := []
var was_called := false

var _episode := 0
var _decisions := 0
var _ticks := 0


func _init(of: ActionSpace):
	space = of


func _physics_process(_delta):
	_ticks += 1


func _action_space():
	return space


func _action_mask():
	return mask


func _reset():
	_episode += 1
	_decisions = 0
	_ticks = 0


func _observe():
	return PackedFloat32Array([_episode, _decisions, _ticks])


func _act(action):
	actions.append(action)
	add_reward(action[0])
	_decisions += 1
	if _decisions == lifetime:
		end_episode()


func report():
	return {"episode": _episode}


func secret():
	was_called = true
