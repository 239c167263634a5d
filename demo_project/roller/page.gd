extends "res://shared/page.gd"

const Pictures := preload("res://shared/pictures.gd")
const Playground := preload("res://roller/playground.gd")
const View := preload("res://roller/view.gd")

const SPEEDS: Array[float] = [1.0, 2.0, 8.0]
const REMEMBERED := 100
const SAVED := "user://roller.safetensors"

var playground: Playground
## For each of the latest episodes, whether it ended at the target.
var outcomes: Array[bool] = []

var _pictures := Pictures.new()
var _view := View.new()
var _success: Label
var _count: Label
var _plot: TrainingPlot
var _network: NetworkView
var _speed := 1.0
var _attempts := 0
var _save: Button
var _play: Button


func _ready() -> void:
	open("Reach the target", "Rigid balls share one policy. A ring pays, and falling off costs.")
	add_view(_view)
	_success = add_figure("Targets reached")
	_count = add_figure("Attempts")
	_plot = add_plot("Reward")
	_network = add_network()
	_network.input_labels = ["way x", "way z", "speed x", "speed z", "x", "z"]
	_network.output_labels = ["push x", "push z"]
	_start()
	add_choice("Speed", ["1×", "2×", "8×"], 1, _change_speed)
	add_button("Forget, and learn again", _start)
	_save = add_button("Save", _save_policy)
	_play = add_button("Play the saved policy", _play_saved_policy)
	_play.disabled = not FileAccess.file_exists(SAVED)


func _start() -> void:
	_show(Playground.new())
	playground.trainer.speed_up = _speed
	playground.trainer.episode_finished.connect(_on_episode_finished)
	_plot.watch(playground.trainer)
	_network.model = playground.trainer.policy


func _save_policy() -> void:
	if playground.trainer and playground.trainer.policy.save(SAVED) == OK:
		_play.disabled = false


func _play_saved_policy() -> void:
	var policy := AgentPolicy.from_file(SAVED)
	if policy.is_valid():
		_show(Playground.new(policy))
		playground.runner.episode_finished.connect(_on_episode_finished)
		_network.model = policy


func _show(next: Playground) -> void:
	if playground:
		playground.free()
	playground = next
	outcomes.clear()
	_attempts = 0
	_view.show_playground(playground)
	_plot.clear()


func _change_speed(index: int) -> void:
	_speed = SPEEDS[index]
	if playground.trainer:
		playground.trainer.speed_up = _speed


func _on_episode_finished(ball: Playground.Ball, _return: float, _length: int) -> void:
	_attempts += 1
	outcomes.append(ball.has_arrived)
	if outcomes.size() > REMEMBERED:
		outcomes.pop_front()


func _process(_delta: float) -> void:
	if not _pictures.is_due():
		return
	_success.text = "%d %%" % (100.0 * outcomes.count(true) / maxi(outcomes.size(), 1))
	_count.text = str(_attempts)
	var is_learning := playground.trainer != null and playground.trainer.policy.is_valid()
	_save.disabled = not is_learning
	if is_learning or playground.runner:
		_network.show_input(playground.balls[0]._observe())
