extends Node
## Trains in every way that the debugger shows, and writes down its own view of that.

const MockTrainer := preload("res://support/mock_trainer.gd")
const Probe := preload("res://support/probe_agent.gd")

var _trainer := PolicyTrainer.new()
var _model := Sequential.mlp([2, 8, 1])
var _fitter := ModelTrainer.create(_model, _slow_loss, Adam.create(_model.parameters(), 0.01))
var _population := ModelPopulation.create(Sequential.mlp([1, 1]), 4)
var _habits := Sequential.mlp([1, 16, 2])
var _state := {epochs = 0, frames_without_an_epoch = 0}


## Earns 5 in five decisions. With the same reward for each, the trainer would warn.
class Earner:
	extends Probe

	func _act(action):
		reward = actions.size() % 5 * 0.5
		super(action)


func _ready():
	Engine.max_fps = 60
	var agent := Earner.new()
	agent.max_steps = 5
	add_child(agent)
	_trainer.name = "Trainer"
	_trainer.auto_update = false
	add_child(_trainer)

	var x := Tensor.rand([32, 2])
	_model.resource_name = "Curve fit"
	_fitter.epochs = 1 << 30
	_fitter.epoch_finished.connect(_note_epoch)
	_fitter.start(x, x.sum(1, true))

	var weight := Tensor.create([3]).with_grad()
	var optimizer := SGD.create([weight], 0.1)
	for _step in 4:
		optimizer.zero_grad()
		weight.square().sum().backward()
		optimizer.step()

	for _generation in 5:
		_population.tell(_population.ask().map(func(model): return model.predict([1])[0]))

	var episode := [[[0.0], [1.0], [0.0]], [[0.5], [-0.5]]]
	FileAccess.open("user://shown.json", FileAccess.WRITE).store_string(JSON.stringify([episode]))
	var cloning := BehaviorCloning.create(ActionSpace.create(1))
	cloning.epochs = 3
	cloning.fit("user://shown.json")
	_fit_habits()
	_train_remotely()


func _process(_delta):
	_model.predict_batch(Tensor.rand([200]).values, 100)
	if Engine.get_process_frames() % 10 == 0:
		_trainer.update()
	_state.frames_without_an_epoch += 1
	_state.speed_up = _trainer.speed_up
	_state.is_paused = _trainer.paused
	_state.steps = _trainer.steps
	if OS.has_feature("editor"):
		FileAccess.open("res://.state", FileAccess.WRITE).store_string(JSON.stringify(_state))


func _fit_habits():
	Noggin.seed(1)
	var rows := range(200).map(
		func(row): return {fear = row % 10, action = "run" if row % 7 > 1 else "[b]hide[/b]"}
	)
	_habits.resource_name = "Habits"
	_habits.encoder = TableEncoder.new()
	_habits.encoder.fit(rows, "action")
	_habits.set_flat_parameters(Tensor.randn([66]))
	var optimizer := Adam.create(_habits.parameters(), 0.05)
	var trainer := ModelTrainer.create(_habits, CrossEntropyLoss.new(), optimizer)
	trainer.validation_fraction = 0.25
	trainer.patience = 3
	var history := trainer.fit(_habits.encoder.inputs(rows), _habits.encoder.targets(rows))
	_state.kept_epoch = history.best_epoch + 1
	_state.first_row = history.best.confusion[0].map(str)


func _train_remotely():
	var action := {type = "action", action = [{continuous = [0], discrete_0 = 0}]}
	var hello := {type = "handshake", major_version = "0", minor_version = "7"}
	var python := MockTrainer.new([hello, {type = "reset"}, action, action, {type = "close"}])
	var agent := Probe.new()
	agent.policy_name = "remote"
	agent.max_steps = 2
	add_child(agent)
	var remote := RemoteTrainer.new()
	remote.name = "Remote"
	remote.policy_name = "remote"
	remote.port = python.port
	remote.quits = false
	add_child(remote)
	await remote.finished
	python.finish()


func _note_epoch(epoch: int, _metrics):
	_state.epochs = epoch
	_state.frames_without_an_epoch = 0


static func _slow_loss(prediction: Tensor, target: Tensor) -> Tensor:
	OS.delay_msec(2)
	return MSELoss.new().forward(prediction, target)
