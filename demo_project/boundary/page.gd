extends "res://shared/page.gd"

const Classifier := preload("res://boundary/classifier.gd")
const View := preload("res://boundary/view.gd")

const STEPS_PER_FRAME := 2
## Beyond this the oldest points go, which bounds a frame's cost.
const MOST_POINTS := 400

var classifier: Classifier
var view := View.new()

var _accuracy: Label
var _cost: Label
var _plot: TrainingPlot
var _network: NetworkView
var _milliseconds := 0.0


func _ready() -> void:
	open("Decision boundary", "Click or drag to add points; the right button adds the next colour.")
	add_view(view)
	view.clicked.connect(_add_point)
	_accuracy = add_figure("Points on their colour")
	_cost = add_figure("Learning, per frame")
	_plot = add_plot("Loss")
	_plot.log_scale = true
	_network = add_network()
	_network.positive_color = Look.TEXT
	_network.negative_color = Look.BLUE
	_network.input_labels = ["x", "y"]
	_network.output_labels = ["teal", "amber", "pink"]
	add_choice("Colour", ["Teal", "Amber", "Pink"], 0, func(index: int) -> void: view.brush = index)
	add_choice("Start from", ["Spiral", "Rings", "Nothing"], 0, _start)


func _start(pattern: int) -> void:
	classifier = Classifier.new()
	view.classifier = classifier
	_network.model = classifier.model
	_plot.clear()
	_accuracy.text = "–"
	for index: int in 0 if pattern == 2 else 150:
		var label := index % Classifier.CLASSES
		var along := index / 150.0
		var place := Vector2.from_angle(label * TAU / 3.0 + along * 5.0) * (0.25 + 1.7 * along)
		if pattern == 1:
			place = Vector2.from_angle(along * TAU) * (0.3 + 0.68 * label)
		_add_point(place + Vector2(randfn(0.0, 0.06), randfn(0.0, 0.06)), label)


func _add_point(point: Vector2, label: int) -> void:
	classifier.add_point(point, label)
	classifier.points = classifier.points.slice(-MOST_POINTS)
	classifier.labels = classifier.labels.slice(-MOST_POINTS)


func _process(_delta: float) -> void:
	var start := Time.get_ticks_usec()
	if not classifier.points.is_empty():
		_plot.add_value("training", classifier.train(STEPS_PER_FRAME))
		_accuracy.text = "%d %%" % roundi(100.0 * classifier.accuracy())
	view.show_scores(classifier.scores(view.places))
	_milliseconds = lerpf(_milliseconds, (Time.get_ticks_usec() - start) / 1000.0, 0.05)
	_cost.text = "%.1f ms" % _milliseconds
	var pointer := view.to_plane(view.get_local_mouse_position().clamp(Vector2.ZERO, view.size))
	_network.show_input([pointer.x, pointer.y])
