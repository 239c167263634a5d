extends "cart_pole.gd"
## CartPole with a script that can balance it.


func _demonstrate() -> PackedFloat32Array:
	return [1.0 if angle + 0.5 * spin + 0.02 * x + 0.1 * speed > 0.0 else 0.0]
