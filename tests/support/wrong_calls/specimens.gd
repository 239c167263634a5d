extends Node
## Makes objects that are in working order, and puts any of ours to its ordinary use.
## All take three values and, where they decide, one value and a choice of three.

const Probe := preload("res://support/probe_agent.gd")

const SAMPLE := [0.5, 1.0, 2.0]
const ROWS := [{health = 3, action = "flee"}, {health = 9, action = "fight"}]
const ONNX := "res://fixtures/onnx/%s.onnx"
const ALGORITHMS := ["PPO", "SAC", "DQN", "Neuroevolution"]
const BRIEF := {
	n_steps = 3,
	n_epochs = 1,
	batch_size = 2,
	learning_starts = 2,
	gradient_steps = 1,
	population_size = 2,
	net_arch = [2],
}
const ARGUMENTS := {
	Dense = [3, 2],
	LayerNorm = [3],
	Embedding = [3, 2],
	Reshape = [[3]],
	GRU = [3, 2],
	LSTM = [3, 2],
	Conv2D = [1, 2, 2],
	MaxPool2D = [2],
	AvgPool2D = [2],
	ConvTranspose2D = [1, 2, 2],
	Conv1D = [2, 2, 2],
	BatchNorm = [3],
	SelfAttention = [3],
	ActionSpace = [1, [3]],
}


class Agent:
	extends Probe

	func _init() -> void:
		observation = SAMPLE
		max_steps = 2

	func _demonstrate():
		return [0.5, 1]

	func _note(_what: String) -> void:
		pass


## Where it keeps a good file of each kind.
var folder: String
var policy_bytes: PackedByteArray

var _optimized := []


func _ready() -> void:
	var trainer = make("PolicyTrainer")
	policy_bytes = trainer.policy.to_bytes()
	var recorder = make("DemonstrationRecorder")
	recorder.save(folder + "/good.json")
	make("Sequential").save_model(folder + "/good.safetensors")
	trainer.save_checkpoint(folder + "/checkpoint.safetensors")
	clear()


## How many different ones `make` has of this class. The last is as `new()` gives it.
func kinds_of(type: String) -> int:
	return {Tensor = 11, Sequential = 3, OnnxModel = 3}.get(type, 2)


## It lasts until `clear`. A class that is not named here gets its defaults.
func make(type: String, kind := 0) -> Object:
	if kind == kinds_of(type) - 1:
		return ClassDB.instantiate(type)
	if has_method("_make_" + type.to_snake_case()):
		return call("_make_" + type.to_snake_case(), kind)
	if type in ARGUMENTS:
		return ClassDB.class_call_static.bindv([type, "create"] + ARGUMENTS[type]).call()
	var object: Object = ClassDB.instantiate(type)
	if object.has_method("zero_grad"):
		_optimized = [Tensor.ones([2, 3]).with_grad()]
		object = ClassDB.class_call_static(type, "create", _optimized)
	elif type in ALGORITHMS:
		_set_all(object, BRIEF)
	elif object.has_method("transform"):
		object.fit(Tensor.rand([4, 3]))
	elif object is Node and object is not RemoteTrainer:
		_stage(object)
	use(object)
	return object


func clear() -> void:
	for child in get_children():
		for node in child.get_children():
			if node is DemonstrationRecorder:
				# It would rescue its episodes into user://.
				node.save_path = ""
				while node.discard_last_episode():
					pass
		child.free()


## Any of this may log errors, since the object may have been given unusable settings.
func use(object: Object) -> void:
	str(object)
	if object is Tensor:
		if object.element_count() < 1000:
			object.to_array()
			object.mul(object).sum().backward(1, true)
	elif object is Sequential or object is OnnxModel:
		object.predict(SAMPLE)
		if object is Sequential:
			object.clone().to_bytes()
	elif object is PendingPrediction:
		object.result()
	elif object is AgentPolicy:
		object.clone()
		object.act(SAMPLE, false)
	elif object.get_class() in ALGORITHMS:
		_train_with(object)
	elif object is ModelTrainer:
		object.stop()
		object.epoch_finished.connect(object.stop.unbind(2))
		object.fit(Tensor.ones([4, 3]), Tensor.ones([4, 2]))
		object.epoch_finished.disconnect(object.stop.unbind(2))
	elif object is BehaviorCloning:
		object.epochs = mini(object.epochs, 2)
		object.fit(folder + "/good.json")
	elif object is TableEncoder:
		object.encode(ROWS[0])
	elif object is ModelPopulation:
		object.tell(range(object.ask().size()))
	elif object is ReduceLROnPlateau:
		for metric in [1, 1, 0]:
			object.step(metric, 0.1)
	elif object.has_method("zero_grad"):
		_optimized.map(func(parameter): parameter.square().backward())
		object.step()
	elif object is Node:
		_use_node(object)
	elif object is QuantizedDense:
		object.forward(Tensor.ones([2, object.in_features]))
	elif object.has_method("parameters"):
		var shape = [1, 3, 3] if object.get_class().ends_with("2D") else [2, 3]
		object.forward(Tensor.ones([3] if "inputs" in object else shape).with_grad()).backward()
	elif object.has_method("forward"):
		object.forward(Tensor.ones([2]).with_grad(), Tensor.ones([2])).backward()


func _use_node(node: Node) -> void:
	# It has no renderer here.
	if node.has_method("capture"):
		node.get_observation_size()
	elif node.has_method("observe"):
		node.observe()
	# RemoteTrainer stays outside, where it connects to nothing whatever its host is.
	elif node.is_inside_tree():
		for driver in node.get_parent().get_children():
			for _step in 5 if driver.has_method("step") else 0:
				driver.step()


## Puts it beside an agent, or a driver, and something to sense.
func _stage(node: Node, agent: Node = null) -> void:
	var stage := Node.new()
	stage.add_child(node)
	if node.has_method("step"):
		_set_all(node, {auto_step = false, algorithm = _brief_ppo(node)})
		if node is PolicyRunner:
			node.policy = make("AgentPolicy")
		stage.add_child(agent if agent else Agent.new())
	elif node.has_method("observe"):
		var suffix := node.get_class().right(2)
		var body: Node = ClassDB.instantiate("StaticBody" + suffix)
		body.add_child(ClassDB.instantiate("CollisionShape" + suffix))
		body.get_child(0).shape = CircleShape2D.new() if suffix == "2D" else SphereShape3D.new()
		stage.add_child(body)
		if "max_count" in node:
			body.add_to_group("sensed")
			node.detected_groups = ["sensed"]
	elif node.has_method("add_reward"):
		if node is LearningGroup:
			node.add_child(Agent.new())
		else:
			node.set_script(_agent_script(node.get_class()))
		stage.add_child(PolicyTrainer.new())
		_set_all(
			stage.get_child(1), {auto_step = false, algorithm = _brief_ppo(stage.get_child(1))}
		)
	add_child(stage)


func _brief_ppo(driver: Node) -> Resource:
	if driver is PolicyTrainer and driver.algorithm:
		return driver.algorithm
	return _set_all(PPO.new(), BRIEF)


func _agent_script(base: String) -> GDScript:
	if not has_meta(base):
		var script := GDScript.new()
		var lines := ["extends " + base, "func _observe(): return %s" % [SAMPLE]]
		lines += ["func _action_space(): return ActionSpace.create(1)", "func _act(_action): pass"]
		script.source_code = "\n".join(lines)
		script.reload()
		set_meta(base, script)
	return get_meta(base)


func _train_with(algorithm: Resource) -> void:
	var agent := Agent.new()
	if algorithm is SAC or algorithm is DQN:
		agent.space = ActionSpace.create(1) if algorithm is SAC else ActionSpace.create(0, [3])
	var trainer := PolicyTrainer.new()
	trainer.algorithm = algorithm
	_stage(trainer, agent)
	_use_node(trainer)


func _set_all(object: Object, properties: Dictionary) -> Object:
	for property in properties:
		object.set(property, properties[property])
	return object


func _make_tensor(kind: int) -> Tensor:
	var leaf := Tensor.ones([3, 2]).with_grad()
	leaf.sum().backward()
	var odd := [Tensor.zeros([2, 0, 3]), Tensor.create(7, Tensor.INT64), Tensor.new().grad]
	odd += [leaf.lazy().exp(), leaf.fft(), leaf.cast(Tensor.UINT8), leaf.to(Noggin.devices()[-1])]
	return ([leaf, Tensor.create(SAMPLE), leaf.exp().transpose()] + odd)[kind]


func _make_pending_prediction(_kind: int) -> PendingPrediction:
	return Sequential.mlp([3, 2]).predict_async(SAMPLE)


func _make_sequential(kind: int) -> Sequential:
	var layers := [Reshape.create([1, 3]), GRU.create(3, 2), Flatten.new(), Dropout.new()]
	var model := Sequential.create(layers) if kind == 1 else Sequential.mlp([3, 4, 2], "sigmoid")
	model.forward(Tensor.create(SAMPLE)).backward()
	return model


func _make_residual_block(_kind: int) -> ResidualBlock:
	return ResidualBlock.create([Dense.create(3, 3)])


func _make_onnx_model(kind: int) -> OnnxModel:
	return OnnxModel.from_file(ONNX % ["policy_3", "residual"][kind])


func _make_agent_policy(_kind: int) -> AgentPolicy:
	var policy := AgentPolicy.new()
	policy.load_bytes(policy_bytes)
	return policy


func _make_model_trainer(_kind: int) -> ModelTrainer:
	var model := _make_sequential(0)
	var trainer := ModelTrainer.create(model, MSELoss.new(), Adam.create(model.parameters()))
	trainer.epochs = 2
	return trainer


func _make_model_population(_kind: int) -> ModelPopulation:
	var population := ModelPopulation.create(_make_sequential(0), 3)
	population.ask()
	return population


func _make_table_encoder(_kind: int) -> TableEncoder:
	var encoder := TableEncoder.new()
	encoder.fit(ROWS, "action")
	return encoder


func _make_behavior_cloning(_kind: int) -> BehaviorCloning:
	return _set_all(BehaviorCloning.create(make("ActionSpace")), {epochs = 1, net_arch = [2]})
