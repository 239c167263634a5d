extends LearningAgent
## Shows a cue once, and asks for it 4 to 8 steps later. The right answer earns 1.

var cue := 0
var age := 0
var delay := 0


func _action_space() -> ActionSpace:
	return ActionSpace.create(0, [2])


func _reset() -> void:
	cue = randi() % 2
	age = 0
	delay = randi_range(4, 8)


func _observe() -> PackedFloat32Array:
	return [2 * cue - 1 if age == 0 else 0, int(age == delay)]


func _act(action: PackedFloat32Array) -> void:
	if age == delay:
		add_reward(float(action[0] == cue))
		end_episode()
	age += 1
