extends Node
## Air hockey. It records the player against a script, then has a clone replace the script.
## A mallet that is not `active` is left alone by the recorder and the runner, and follows its hand.

signal cloned(policy: AgentPolicy, history: Dictionary)

const Mallet := preload("res://hockey/mallet.gd")
const Puck := preload("res://hockey/puck.gd")

var recording_path: String
var puck := Puck.new()
var player := Mallet.new()
var opponent := Mallet.new()

var _recorder := DemonstrationRecorder.new()
var _thread := Thread.new()


func _ready() -> void:
	add_child(puck)
	opponent.side = 1
	opponent.hand = _guard_the_goal
	opponent.active = false
	for mallet: Mallet in [player, opponent]:
		mallet.puck = puck
		add_child(mallet)
	# A recorder adds to its file, and this is a new player.
	DirAccess.remove_absolute(recording_path)
	_recorder.save_path = recording_path
	add_child(_recorder)


func _exit_tree() -> void:
	if _thread.is_started():
		_thread.wait_to_finish()


## Ends the recording and learns from it on a thread, while the game goes on.
func clone_the_player() -> void:
	player.end_episode()
	await _recorder.episode_finished
	player.active = false
	_recorder.save(recording_path)
	_recorder.queue_free()
	_thread.start(_fit.bind(BehaviorCloning.create(player._action_space())))


func _fit(cloning: BehaviorCloning) -> void:
	cloning.epochs = 60
	_meet.call_deferred(cloning.fit(recording_path), cloning.history)


func _meet(policy: AgentPolicy, history: Dictionary) -> void:
	var runner := PolicyRunner.new()
	runner.policy = policy
	add_child(runner)
	opponent.active = true
	cloned.emit(policy, history)


func _guard_the_goal() -> Vector2:
	var lunge := 60.0 if puck.position.x > 230.0 and puck.velocity.x > 0.0 else 0.0
	return Vector2(370.0 - lunge, puck.position.y * 0.4)
