extends RefCounted
## The handwritten digits as tensors: images of 64 values from 0 to 1, and their labels.

const PIXELS := 64

var train_images: Tensor
var train_labels: Tensor
## Every fifth row, which training never sees.
var held_out_images: Tensor
var held_out_labels: Tensor


func _init(path: String = "res://data/digits.csv") -> void:
	var train: Array[PackedFloat64Array] = []
	var held_out: Array[PackedFloat64Array] = []
	var lines := FileAccess.get_file_as_string(path).strip_edges().split("\n").slice(1)
	for index: int in lines.size():
		var rows := held_out if index % 5 == 0 else train
		rows.append(lines[index].split_floats(","))
	train_images = _images(train)
	train_labels = _labels(train)
	held_out_images = _images(held_out)
	held_out_labels = _labels(held_out)


## Returns the share of the held-out images that `model` reads correctly.
func accuracy(model: Sequential) -> float:
	return marks(model).mean().item()


## Returns 1 for each held-out image that `model` reads correctly, and 0 for the others.
func marks(model: Sequential) -> Tensor:
	var rows := held_out_images.size()
	var scores := Tensor.from_packed(model.predict_batch(held_out_images.values, rows), [rows, 10])
	return scores.argmax().eq(held_out_labels).cast(Tensor.FLOAT32)


func _images(rows: Array[PackedFloat64Array]) -> Tensor:
	return Tensor.create(rows).slice(1, 0, PIXELS).div(16)


func _labels(rows: Array[PackedFloat64Array]) -> Tensor:
	return Tensor.create(rows).slice(1, PIXELS, PIXELS + 1).flatten().cast(Tensor.INT64)
