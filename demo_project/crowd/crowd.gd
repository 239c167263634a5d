extends RefCounted
## 2,000 bodies, all steered by one call to one network in each frame.

const Motion := preload("res://crowd/motion.gd")

const COUNT := 2000

var motion := Motion.new(COUNT)
## Anything with `predict_batch`.
var network: RefCounted
## How long the latest call to the network took.
var network_microseconds := 0


## `homes` has a row for each body.
func step(homes: Tensor, threat: Vector2, seconds: float) -> void:
	var observations := motion.observe(homes, Tensor.create(threat)).values
	var start := Time.get_ticks_usec()
	var steering: PackedFloat32Array = network.predict_batch(observations, COUNT)
	network_microseconds = Time.get_ticks_usec() - start
	motion.move(Tensor.from_packed(steering, [COUNT, 2]), seconds)
