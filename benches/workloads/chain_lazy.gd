extends "res://workloads/chain.gd"
## The same ops as a lazy expression, which is built anew for each call.


func run(calls: int) -> void:
	for _call: int in calls:
		result = chain_from(inputs.lazy()).eval()
