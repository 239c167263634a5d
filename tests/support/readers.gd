extends RefCounted
## Opens each kind of file that `savers.gd` writes, and says what it gives.


## Null if it is refused.
static func outputs_of(path: String):
	var kind := path.get_file().get_slice(".", 0)
	if path.get_extension() in ["tres", "res", "tscn"]:
		return _of(ResourceLoader.load(path, "", ResourceLoader.CACHE_MODE_IGNORE))
	if path.ends_with("checkpoint.safetensors"):
		return _of_checkpoint(path)
	if path.ends_with(".onnx"):
		return _of(OnnxModel.from_file(path))
	if path.ends_with(".json"):
		var cloning := BehaviorCloning.create(ActionSpace.create(1, [3]))
		cloning.epochs = 1
		return (
			JSON.parse_string(FileAccess.get_file_as_string(path))
			if cloning.fit(path).is_valid()
			else null
		)
	if kind == "tensors":
		var tensors := Noggin.load_tensors(path)
		return tensors.values().map(func(tensor): return tensor.to_array()) if tensors else null
	return _of(AgentPolicy.from_file(path) if kind == "policy" else Sequential.from_file(path))


static func _of(loaded: Resource):
	if loaded is PackedScene:
		var trainer: PolicyTrainer = loaded.instantiate()
		var outputs := [_of(trainer.policy), Array(trainer.algorithm.net_arch), trainer.total_steps]
		outputs += [trainer.get_meta("space").parts, _of(trainer.get_meta("model"))]
		trainer.free()
		return outputs
	if not loaded.is_valid():
		return null
	if loaded is AgentPolicy:
		var observation := range(loaded.observation_size)
		return [Array(loaded.act(observation)), Array(loaded.action_space.parts.keys())]
	var width: int = (
		loaded.layers[0].in_features
		if loaded is Sequential
		else loaded.describe().inputs[0].shape[1]
	)
	return Array(loaded.predict(range(width)))


static func _of_checkpoint(path: String):
	var trainer := PolicyTrainer.new()
	var outputs = null
	if trainer.load_checkpoint(path) == OK:
		outputs = [trainer.algorithm.get_class(), trainer.steps, _of(trainer.policy)]
	trainer.free()
	return outputs
