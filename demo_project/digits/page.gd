extends "res://shared/page.gd"

const Reader := preload("res://digits/reader.gd")
const Scanner := preload("res://digits/scanner.gd")
const View := preload("res://digits/view.gd")

## Few, so that there is something to watch. All of them together take about two seconds.
const STEPS_PER_FRAME := 3

var reader: Reader
var view := View.new()

var _accuracy: Label
var _progress: Label
var _loss_plot: TrainingPlot
var _accuracy_plot: TrainingPlot


func _ready() -> void:
	open("Draw a digit", "Watch a network learn to read, and draw on the pad whenever you like.")
	add_view(view)
	view.drawn.connect(_read_the_pad)
	_progress = add_figure("Trained")
	_accuracy = add_figure("Unseen digits right")
	_loss_plot = add_plot("Loss")
	_accuracy_plot = add_plot("Accuracy")
	add_button("Clear the pad", view.clear)
	add_button("Forget, and learn again", _start)
	_start()


func _start() -> void:
	reader = Reader.new()
	view.show_samples(reader.data.held_out_images)
	_loss_plot.clear()
	_accuracy_plot.clear()


func _process(_delta: float) -> void:
	if reader.is_trained():
		return
	var loss := 0.0
	for _step: int in STEPS_PER_FRAME:
		loss += reader.train_step() / STEPS_PER_FRAME
	var right := reader.data.marks(reader.model)
	var accuracy := right.mean().item()
	view.mark_samples(right.values)
	_loss_plot.add_point("training", reader.steps, loss)
	_accuracy_plot.add_point("unseen", reader.steps, accuracy)
	_accuracy.text = "%.1f %%" % (100.0 * accuracy)
	_progress.text = "%d %%" % (100.0 * reader.steps / Reader.STEPS)
	_read_the_pad()


func _read_the_pad() -> void:
	if not view.strokes.is_empty():
		var pixels := Scanner.scan(view.strokes)
		view.show_reading(pixels, reader.read(pixels))
