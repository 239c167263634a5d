extends RefCounted
## A convolutional network that learns to read digits, one batch at a time.

const DataSet := preload("res://digits/data_set.gd")
const Pen := preload("res://digits/pen.gd")
const Scanner := preload("res://digits/scanner.gd")

const STEPS := 1500
const BATCH_SIZE := 32
const LEARNING_RATE := 0.01
const SIDE := 8

var data := DataSet.new()
var model := (
	Sequential
	. create(
		[
			Reshape.create([1, SIDE, SIDE]),
			Conv2D.create(1, 24, 3, 1, 1),
			Relu.new(),
			MaxPool2D.create(2),
			Flatten.new(),
			Dense.create(384, 64),
			Relu.new(),
			Dense.create(64, 10),
		]
	)
)
var steps := 0

var _images := data.train_images.duplicate()
var _labels := data.train_labels.duplicate()
var _optimizer := Adam.create(model.parameters())
var _criterion := CrossEntropyLoss.new()


## Adds one digit of the pen's to the examples, learns from a batch of them, and returns its loss.
func train_step() -> float:
	_images.append(Scanner.scan(Pen.write(steps % 10)))
	_labels.append(steps % 10)
	var rows := Tensor.rand([BATCH_SIZE]).mul(_images.size()).cast(Tensor.INT64)
	var scores := model.forward(_distorted(_images.index_select(0, rows)))
	var loss := _criterion.forward(scores, _labels.index_select(0, rows))
	_optimizer.learning_rate = LEARNING_RATE * (1.0 - float(steps) / STEPS)
	_optimizer.zero_grad()
	loss.backward()
	_optimizer.step()
	steps += 1
	return loss.item()


func is_trained() -> bool:
	return steps >= STEPS


## Returns how likely each digit is, for 64 pixels from 0 to 1.
func read(pixels: PackedFloat32Array) -> PackedFloat32Array:
	return Tensor.create(model.predict(pixels)).softmax().values


# Moves the rows and columns a little, so that it learns the shapes and not the images.
func _distorted(images: Tensor) -> Tensor:
	var squares := images.reshape([-1, SIDE, SIDE])
	return _resampler().matmul(squares).matmul(_resampler().transpose()).reshape([-1, SIDE * SIDE])


# One matrix for each image, which interpolates its 8 lines at places shifted along a random curve.
func _resampler() -> Tensor:
	var lines := Tensor.arange(0, SIDE)
	var centered := Tensor.linspace(-1, 1, SIDE)
	var curves := Tensor.stack([centered.mul(0.4), centered.square().neg().add(1).mul(0.5)])
	var places := Tensor.randn([BATCH_SIZE, 2]).matmul(curves).add(lines)
	return places.unsqueeze(2).sub(lines).abs().neg().add(1).relu()
