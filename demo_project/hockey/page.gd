extends "res://shared/page.gd"

const Game := preload("res://hockey/game.gd")
const View := preload("res://hockey/view.gd")

const RECORDED_SECONDS := 60.0
const LEAST_SECONDS := 10.0

var recording_path := "user://hockey.json"
var game: Game
var view := View.new()

var _seconds := 0.0
var _is_recording := false
var _recorded: Label
var _opponent: Label
var _plot: TrainingPlot
var _network: NetworkView
var _clone_now: Button


func _ready() -> void:
	open("Meet your clone", "")
	add_view(view)
	view.clicked.connect(_start)
	_recorded = add_figure("Recorded")
	_opponent = add_figure("Opponent")
	_plot = add_plot("Cloning")
	_network = add_network()
	_network.input_labels = ["puck x", "puck y", "speed x", "speed y"]
	_network.output_labels = ["x", "y"]
	_clone_now = add_button("Clone me now", _clone)
	add_button("Start again", _reset)
	_reset()


func _reset() -> void:
	if game:
		remove_child(game)  # Waits for its thread, without which it cannot be freed.
		game.free()
	game = null
	_seconds = 0.0
	_is_recording = false
	_plot.clear()
	_network.model = null
	_opponent.text = "A script"
	view.watch(null)
	say("Play air hockey for a minute. Then your opponent is a network that plays as you did.")


func _start() -> void:
	if game:
		return
	game = Game.new()
	game.recording_path = recording_path
	game.player.hand = view.pointer
	game.cloned.connect(_on_cloned)
	add_child(game)
	view.watch(game)
	_is_recording = true
	say("Recording. Guard your goal or go for the puck: your clone will do the same.")


func _clone() -> void:
	_is_recording = false
	_opponent.text = "Learning…"
	game.clone_the_player()


func _on_cloned(policy: AgentPolicy, history: Dictionary) -> void:
	for loss: float in history.loss:
		_plot.add_value("loss", loss)
	_network.model = policy
	_opponent.text = "Your clone"
	view.meet_the_clone()
	say("Your clone has the right side now. The dots show where each of you goes.")


func _physics_process(delta: float) -> void:
	if _is_recording:
		_seconds += delta
		if _seconds >= RECORDED_SECONDS:
			_clone()


func _process(_delta: float) -> void:
	_recorded.text = "%d of %d s" % [_seconds, RECORDED_SECONDS]
	_clone_now.disabled = not _is_recording or _seconds < LEAST_SECONDS
	view.progress = _seconds / RECORDED_SECONDS if _is_recording else 0.0
	if _network.model:
		_network.show_input(game.opponent._observe())
