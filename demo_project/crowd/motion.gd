extends RefCounted
## Many bodies that steer, each a row of two tensors. The same few lines move the crowd in the game
## and, with gradients flowing back through them, in training.

const INPUTS := 7
const TICK := 1.0 / 60.0
const THRUST := 14.0
const DRAG := 3.0
## How far away a threat is felt.
const FEAR_RADIUS := 0.3

var positions: Tensor
var velocities: Tensor


## Scatters `count` bodies from -1 to 1.
func _init(count: int) -> void:
	positions = Tensor.rand([count, 2]).mul(2).sub(1)
	velocities = positions.zeros_like()


## Returns a row for each body: the way home, its velocity, the way from the threat, and its fear.
func observe(homes: Tensor, threats: Tensor) -> Tensor:
	var alarm := fear(threats)
	var away := positions.sub(threats).mul(alarm).div(FEAR_RADIUS / 3.0)
	return Tensor.concat([homes.sub(positions).mul(3).tanh(), velocities, away, alarm], 1)


## Returns 1 for a body that is on the threat, and nearly 0 for one that is far from it.
func fear(threats: Tensor) -> Tensor:
	return positions.sub(threats).div(FEAR_RADIUS).square().sum(1, true).neg().exp()


func move(steering: Tensor, seconds: float) -> void:
	velocities = velocities.mul(1.0 - DRAG * seconds).add(steering.tanh().mul(THRUST * seconds))
	positions = positions.add(velocities.mul(seconds))
