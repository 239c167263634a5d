extends Node
## What runs without a window: trains a small network to read digits, times it, prints and quits.

const Digits := preload("res://digits/data_set.gd")

const EPOCHS := 40
const BATCH_SIZE := 32
const LEARNING_RATE := 0.003
const TIMED_PREDICTIONS := 10_000


func _ready() -> void:
	seed(1)
	Noggin.seed(1)
	var digits := Digits.new()
	var model := Sequential.create([Dense.create(64, 128), Relu.new(), Dense.create(128, 10)])

	var start := Time.get_ticks_usec()
	_train(model, digits.train_images, digits.train_labels)
	var training_seconds := (Time.get_ticks_usec() - start) / 1e6

	var pixels := digits.held_out_images.slice(0, 0, 1).values
	print("\nheld-out accuracy  %.1f %%" % (100.0 * digits.accuracy(model)))
	print("training time      %.2f s" % training_seconds)
	print("time per predict   %.2f µs" % _microseconds_per_predict(model, pixels))
	print("kernel             %s" % Noggin.kernel())
	get_tree().quit()


# ModelTrainer does all this for you, and can do it on a thread while the game runs.
func _train(model: Sequential, images: Tensor, labels: Tensor) -> void:
	var optimizer := Adam.create(model.parameters(), LEARNING_RATE)
	var criterion := CrossEntropyLoss.new()
	var order := range(images.size())
	for epoch: int in range(1, EPOCHS + 1):
		order.shuffle()
		var total_loss := 0.0
		for first: int in range(0, order.size(), BATCH_SIZE):
			var batch := order.slice(first, first + BATCH_SIZE)
			var scores := model.forward(images.index_select(0, batch))
			var loss := criterion.forward(scores, labels.index_select(0, batch))
			optimizer.zero_grad()
			loss.backward()
			optimizer.step()
			total_loss += loss.item() * batch.size()
		if epoch % 5 == 0:
			print("epoch %2d/%d  loss %.4f" % [epoch, EPOCHS, total_loss / order.size()])


func _microseconds_per_predict(model: Sequential, pixels: PackedFloat32Array) -> float:
	var start := Time.get_ticks_usec()
	for _call: int in TIMED_PREDICTIONS:
		model.predict(pixels)
	return float(Time.get_ticks_usec() - start) / TIMED_PREDICTIONS
