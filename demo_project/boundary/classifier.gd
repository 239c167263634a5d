extends RefCounted
## A network that sorts points of the plane into three classes, and can learn on at any time.

const CLASSES := 3

var model := Sequential.mlp([2, 16, 16, CLASSES], "tanh")
var points := PackedVector2Array()
var labels := PackedInt32Array()

# The decay keeps the network from growing so sure that a new point cannot move it.
var _optimizer := AdamW.create(model.parameters(), 0.02)
var _criterion := CrossEntropyLoss.new()


func _init() -> void:
	_optimizer.weight_decay = 0.05


func add_point(point: Vector2, label: int) -> void:
	points.append(point)
	labels.append(label)


## Takes some steps on all the points, of which there must be one, and returns the last loss.
func train(steps: int) -> float:
	var inputs := Tensor.create(points)
	var targets := Tensor.create(labels, Tensor.INT64)
	var loss: Tensor
	for _step: int in steps:
		loss = _criterion.forward(model.forward(inputs), targets)
		_optimizer.zero_grad()
		loss.backward()
		_optimizer.step()
	return loss.item()


## Returns the score of each class for each row of `places`, flat.
func scores(places: Tensor) -> PackedFloat32Array:
	return model.predict_batch(places.values, places.size())


## Returns the share of the points that lie in their own class's region.
func accuracy() -> float:
	var guesses := Tensor.from_packed(scores(Tensor.create(points)), [-1, CLASSES]).argmax()
	return guesses.eq(Tensor.create(labels)).cast(Tensor.FLOAT32).mean().item()
