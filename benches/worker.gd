extends SceneTree
## Noggin's side of the benchmark: answers one JSON request per line of standard input, and sleeps
## in between, while the peers have the core. The other end is `harness/godot.py`.

const Workload := preload("res://workloads/workload.gd")

var _workloads: Array[Workload] = []


func _initialize() -> void:
	var line := OS.read_string_from_stdin(65536)
	while not line.is_empty():
		var request: Dictionary = JSON.parse_string(line)
		print("reply ", JSON.stringify(callv("_" + request.method, request.arguments)))
		line = OS.read_string_from_stdin(65536)
	quit()


func _describe() -> Dictionary:
	return {"godot": Engine.get_version_info().string, "kernel": Noggin.kernel()}


func _gpu() -> Dictionary:
	return Noggin.device_info("gpu") if Noggin.devices().size() > 1 else {}


func _create(script_name: String, job: Dictionary) -> int:
	var workload: Workload = load("res://workloads/%s.gd" % script_name).new()
	workload.prepare(job)
	_workloads.append(workload)
	return _workloads.size() - 1


func _seconds(index: int, calls: int, threads: int) -> float:
	if Noggin.get_threads() != threads:
		Noggin.set_threads(threads)
	var workload := _workloads[index]
	var start := Time.get_ticks_usec()
	workload.run(calls)
	return (Time.get_ticks_usec() - start) / 1e6


func _output(index: int) -> String:
	return Marshalls.raw_to_base64(_workloads[index].output().to_byte_array())


func _clear() -> bool:
	_workloads.clear()
	return true
