extends RefCounted
## The shapes that the crowd forms: a home for each member.

const SECONDS_EACH := 7.0
## The strokes of each letter, where "37" is the point x = 3, y = 7.
const WORD: Array[String] = [
	"09 00 59 50",
	"10 40 51 58 49 19 08 01 10",
	"51 40 10 01 08 19 49 58 55 35",
	"51 40 10 01 08 19 49 58 55 35",
	"00 09",
	"09 00 59 50",
]

var _order: Tensor
var _blur: Tensor
var _word: Tensor


func _init(count: int) -> void:
	_order = Tensor.linspace(0, 1, count)
	_blur = Tensor.rand([count, 2]).sub(0.5)
	_word = Tensor.create(_spell(count)).mul(Tensor.create([0.073, 0.1])).add(_blur.mul(0.075))


func homes(seconds: float) -> Tensor:
	match int(seconds / SECONDS_EACH) % 3:
		0:
			var arm := _order.mul(4.999).floor()
			var along := _order.mul(4.999).sub(arm).sqrt()
			var angles := arm.mul(TAU / 5.0).add(along.mul(3.6)).sub(seconds * 0.4)
			return _polar(angles, along).mul(Tensor.create([1.35, 0.9])).add(_blur.mul(0.11))
		1:
			return _word
	var turn := _order.mul(TAU).add(seconds * 0.15)
	var knot := Tensor.stack([turn.mul(2).sin().mul(1.35), turn.mul(3).sin().mul(0.8)], 1)
	return knot.add(_blur.mul(0.09))


func _polar(angles: Tensor, radii: Tensor) -> Tensor:
	return Tensor.stack([angles.cos().mul(radii), angles.sin().mul(radii)], 1)


func _spell(count: int) -> PackedVector2Array:
	var dots := PackedVector2Array()
	var left := -18.75
	for letter: String in WORD:
		var corners := PackedVector2Array()
		for point: String in letter.split(" "):
			corners.append(Vector2(left + int(point[0]), int(point[1]) - 4.5))
		for index: int in range(1, corners.size()):
			var parts := roundi(corners[index - 1].distance_to(corners[index]) * 20.0)
			for part: int in parts:
				dots.append(corners[index - 1].lerp(corners[index], float(part) / parts))
		left += 2.5 if corners.size() == 2 else 7.5
	var places := PackedVector2Array()
	for member: int in count:
		places.append(dots[floori(float(member) / count * dots.size())])
	return places
