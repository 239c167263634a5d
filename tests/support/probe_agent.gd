extends LearningAgent
## Notes every call, and observes and earns whatever a test sets.

var space := ActionSpace.create(1, [3])
var observation := PackedFloat32Array([0.5, -0.5])
var mask := PackedByteArray()
var reward := 1.0
var actions := []
## May be shared among agents.
var calls := []
var ticks := []


## A policy that has hardly trained.
static func untrained_policy(
	parent: Node, algorithm: Resource = null, agent = new()
) -> AgentPolicy:
	var holder := Node.new()
	var trainer := PolicyTrainer.new()
	trainer.algorithm = algorithm
	holder.add_child(agent)
	holder.add_child(trainer)
	parent.add_child(holder)
	trainer.step()
	var policy := trainer.policy
	holder.free()
	return policy


func _action_space():
	return space


func _reset():
	_note("reset")


func _observe():
	_note("observe")
	return observation


func _action_mask():
	return mask


func _act(action):
	_note("act")
	actions.append(action)
	add_reward(reward)


func _note(what: String) -> void:
	calls.append("%s %s" % [name, what])
	ticks.append(Engine.get_physics_frames())
