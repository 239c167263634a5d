extends Node
## A user's game. It prints one line of JSON with what it found.

const CartPole := preload("res://cart_pole.gd")
const POLICY: AgentPolicy = preload("res://models/policy.safetensors")
const INPUT := [0.5, -1.0, 2.0, 0.25]

@export var assigned: Sequential


func _ready() -> void:
	var found := {is_export = OS.has_feature("template") and OS.has_feature("release")}
	found.outputs = _outputs()
	found.spares = _spares()
	found.returns = await _train()
	print("found ", JSON.stringify(found, "", true, true))
	get_tree().quit()


func _outputs() -> Dictionary:
	var outputs := {assigned = assigned.predict(INPUT), policy = POLICY.probabilities(INPUT)}
	for file in ["model.safetensors", "model.gmind", "dense.onnx"]:
		outputs[file] = load("res://models/" + file).predict(INPUT)
	outputs.graph = OnnxModel.from_file("res://models/residual.onnx").predict([0, 1, 2])
	return outputs


## The export leaves these out. The calls are typed, so a null would crash it.
func _spares() -> Array:
	var model := Sequential.from_file("res://spare/model.gmind")
	var graph := OnnxModel.from_file("res://spare/dense.onnx")
	var policy := AgentPolicy.from_file("res://spare/policy.safetensors")
	var outputs := [model.predict(INPUT), graph.predict(INPUT), policy.act(INPUT)]
	var sizes := outputs.map(func(output): return output.size())
	return sizes + [load("res://spare/model.safetensors") != null]


## Returns the mean return at the first update, and at the end.
func _train() -> Array:
	seed(1)
	Noggin.seed(1)
	for _agent in 16:
		add_child(CartPole.new())
	var trainer := PolicyTrainer.new()
	trainer.total_steps = 30_000
	add_child(trainer)
	var first: Dictionary = await trainer.progressed
	await trainer.finished
	return [first.mean_return, trainer.metrics.mean_return]
