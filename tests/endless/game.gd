extends LearningAgent
## Something to train until Ctrl-C is pressed.


func _action_space() -> ActionSpace:
	return ActionSpace.create(0, [2])


func _observe() -> PackedFloat32Array:
	return [randf()]


func _act(action: PackedFloat32Array) -> void:
	add_reward(action[0])
	end_episode()
