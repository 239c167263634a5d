extends "res://workloads/workload.gd"
## A training step: mean squared error and Adam.

var _optimizer: Adam
var _criterion := MSELoss.new()


func prepare(job: Dictionary) -> void:
	super(job)
	_optimizer = Adam.create(model.parameters(), 0.001)


func run(calls: int) -> void:
	for _call: int in calls:
		_optimizer.zero_grad()
		_criterion.forward(model.forward(inputs), targets).backward()
		_optimizer.step()
	if inputs.device != "cpu":
		# A GPU has not finished until something is read from it.
		model.parameters()[-1].at([0])
