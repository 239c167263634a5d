extends RefCounted
## Teaches a network to get home and to dodge a threat. Nobody shows it how: it plays a second of
## the game, and the gradient of what that cost flows back through every move into the weights.

const Motion := preload("res://crowd/motion.gd")

const LESSONS := 150
const BODIES := 64
const MOVES := 30
const LEARNING_RATE := 0.01

var model := Sequential.mlp([Motion.INPUTS, 32, 32, 2])
var lessons := 0

var _optimizer := Adam.create(model.parameters())


## Plays one short game with a few bodies, learns from it, and returns what it cost.
func train_step() -> float:
	var motion := Motion.new(BODIES)
	var homes := motion.positions.add(_noise(1.0).mul(Tensor.rand([BODIES, 1]).square()))
	var threats := homes.add(_noise(0.3))
	var threat_step := _noise(0.01)
	var cost := Tensor.zeros([])
	for _move: int in MOVES:
		var steering := model.forward(motion.observe(homes, threats))
		motion.move(steering, 2.0 * Motion.TICK)
		threats = threats.add(threat_step)
		var distances := homes.sub(motion.positions).square().sum(1, true).add(0.0001).sqrt()
		var costs := distances.add(motion.fear(threats).square()).add(steering.square().mul(0.01))
		cost = cost.add(costs.mean().div(MOVES))
	_optimizer.learning_rate = LEARNING_RATE * (1.0 - float(lessons) / LESSONS)
	_optimizer.zero_grad()
	cost.backward()
	_optimizer.step()
	lessons += 1
	return cost.item()


func is_trained() -> bool:
	return lessons >= LESSONS


func _noise(size: float) -> Tensor:
	return Tensor.randn([BODIES, 2]).mul(size)
