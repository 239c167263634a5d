extends "res://workloads/workload.gd"
## Five elementwise ops, one by one.

var result: Tensor


func run(calls: int) -> void:
	for _call: int in calls:
		result = chain_from(inputs)


func output() -> PackedFloat32Array:
	return result.values


func chain_from(first: Tensor) -> Tensor:
	return first.mul(targets).add(1).relu().mul(0.5).sub(inputs)
