extends RefCounted
## Something to time. A workload extends this, and repeats its call in `run`.

var model: Sequential
var inputs: Tensor
var targets: Tensor


func prepare(job: Dictionary) -> void:
	model = Sequential.create(job.layers.map(_layer))
	if job.weights:
		model.load_state_dict(Noggin.load_tensors(job.weights))
	var data := Noggin.load_tensors(job.data)
	inputs = data.inputs
	targets = data.targets
	if job.device != "cpu":
		model.to(job.device)
		inputs = inputs.to(job.device)
		targets = targets.to(job.device)


func run(_calls: int) -> void:
	push_error("a workload must override run")


## What the peers' results are compared with.
func output() -> PackedFloat32Array:
	return model.predict_batch(inputs.values, inputs.size())


func _layer(layer: Array) -> Resource:
	var sizes := Array(PackedInt64Array(layer.slice(1)))
	match layer[0]:
		"Dense":
			return Dense.create(sizes[0], sizes[1])
		"Conv2D":
			return Conv2D.create(sizes[0], sizes[1], sizes[2], sizes[3])
		"Reshape":
			return Reshape.create(sizes)
	return ClassDB.instantiate(layer[0])
