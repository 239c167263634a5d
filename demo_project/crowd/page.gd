extends "res://shared/page.gd"

const Brain := preload("res://crowd/brain.gd")
const Crowd := preload("res://crowd/crowd.gd")
const Formations := preload("res://crowd/formations.gd")
const ScriptNetwork := preload("res://crowd/script_network.gd")
const View := preload("res://crowd/view.gd")

var brain := Brain.new()
var crowd := Crowd.new()

var _view := View.new()
var _formations := Formations.new(Crowd.COUNT)
var _seconds := 0.0
var _uses_script := false
var _first_frame := Time.get_ticks_usec()
var _last_frame := _first_frame
var _milliseconds := Vector2.ZERO
var _network_time: Label
var _frame_time: Label
var _cost_plot: TrainingPlot
var _time_plot: TrainingPlot


func _ready() -> void:
	open("A crowd of 2,000", "The network is learning to steer…")
	add_view(_view)
	_network_time = add_figure("The network takes")
	_frame_time = add_figure("A frame takes")
	_cost_plot = add_plot("Learning to steer")
	_time_plot = add_plot("Milliseconds")
	_time_plot.x_label = "seconds"
	_time_plot.log_scale = true
	add_choice("Run it in", ["Noggin", "GDScript"], 0, _choose)


func _choose(index: int) -> void:
	_uses_script = index == 1
	if _uses_script:
		crowd.network = ScriptNetwork.new(brain.model)
	else:
		crowd.network = brain.model


func _process(delta: float) -> void:
	if not brain.is_trained():
		_cost_plot.add_value("cost", brain.train_step())
		_choose(int(_uses_script))  # The script's network is a copy, and the weights have moved.
		if brain.is_trained():
			say("One network steers every member, in every frame. Chase them with the mouse.")

	# A slow frame slows the crowd down: one long step would overshoot.
	var seconds := minf(delta, 1.0 / 30.0)
	_seconds += seconds
	var threat := _view.threat(_seconds)
	crowd.step(_formations.homes(_seconds), threat, seconds)
	_view.show_crowd(crowd.motion, threat)
	_show_times()


func _show_times() -> void:
	var now := Time.get_ticks_usec()
	var latest := Vector2(crowd.network_microseconds, now - _last_frame) / 1000.0
	_last_frame = now
	_milliseconds = _milliseconds.lerp(latest, minf(latest.y / 200.0, 1.0))
	_network_time.text = "%.2f ms" % _milliseconds.x
	_frame_time.text = "%.1f ms" % _milliseconds.y
	_time_plot.add_point("network", (now - _first_frame) / 1e6, latest.x)
	_time_plot.add_point("frame", (now - _first_frame) / 1e6, latest.y)
