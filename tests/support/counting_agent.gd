extends LearningAgent
## Observes its episode and step, and ends each episode after `length` steps.

var length := 2
var episode := -1
var step := 0
var shown = null
var mask := PackedByteArray()
var acted := []


func _action_space():
	return ActionSpace.new().add_discrete("jump", 3).add_continuous("move", 1)


func _reset():
	episode += 1
	step = 0


func _observe():
	return [episode, step]


func _action_mask():
	return mask


func _demonstrate():
	return [step % 3, step - 0.5] if shown == null else shown


func _act(action):
	acted.append(action)
	step += 1
	add_reward(action[1])
	if step == length:
		end_episode()
