extends "res://workloads/workload.gd"
## The training loop of G-Mind's users: one sample at a time, from plain Arrays.

var _sample: Array
var _target: Array
var _criterion := MSELoss.new()


func prepare(job: Dictionary) -> void:
	super(job)
	_sample = Array(inputs.values)
	_target = Array(targets.values)


func run(calls: int) -> void:
	for _call: int in calls:
		var x := Tensor.create(_sample)
		var y := Tensor.create(_target)
		_criterion.forward(model.forward(x), y).backward(1)
		model.clip_gradients(1.0)
		model.step(0.01, true)
