extends RefCounted
## Writes digits with an unsteady hand. The data set has 13 writers from one place, so it lacks
## forms that are common elsewhere, such as a 7 without a bar or a 9 with a straight tail.

## Each digit's forms. A comma lifts the pen, and "37" is the point x = 3, y = 7.
const FORMS: Array[Array] = [
	["30 12 05 18 39 58 65 52 30", "40 11 05 18 39 58 64 51 20"],
	["30 39", "30 34 39", "12 30,30 39", "12 30,30 39,19 59"],
	["02 20 51 53 36 09,09 69", "11 40 62 46 29 08 16 37 69", "10 41 43 17 29 68"],
	["01 30 52 24,24 56 58 39 08", "00 50,50 24,24 55 58 29 08", "10 41 43 24,24 56 48 19"],
	["40 06,06 66,40 49", "10 05,05 65,50 59", "00 03 14 54,50 59", "30 06,06 66,53 49"],
	["60 10,10 14,14 44 66 58 39 08", "70 20,20 13 45 57 39 08"],
	["50 22 06 19 49 67 45 16", "20 03 07 39 68 65 45 38", "40 13 07 29 58 45 17"],
	["00 60,60 29", "00 60,60 29,15 65", "02 00,00 60,60 44 49", "01 30 60,60 54 39"],
	["51 30 11 23 56 58 39 18 16 43 51", "30 11 13 34 53 51 30,34 06 18 39 58 66 34"],
	["51 30 02 14 44 51,51 59", "51 30 02 14 44 51,51 55 48 19", "50 21 03 24 52,50 54 39"],
]
const WOBBLE := 0.4


static func write(digit: int) -> Array[PackedVector2Array]:
	var strokes: Array[PackedVector2Array] = []
	var form: String = FORMS[digit].pick_random()
	var shaken: Dictionary[String, Vector2] = {}
	for stroke: String in form.split(","):
		var points := PackedVector2Array()
		for point: String in stroke.split(" "):
			var place := Vector2(randfn(int(point[0]), WOBBLE), randfn(int(point[1]), WOBBLE))
			points.append(shaken.get_or_add(point, place))
		strokes.append(_smoothed(points))
	return strokes


static func _smoothed(points: PackedVector2Array) -> PackedVector2Array:
	var curve := PackedVector2Array()
	for index: int in points.size() - 1:
		var before := points[maxi(index - 1, 0)]
		var after := points[mini(index + 2, points.size() - 1)]
		for part: int in 5:
			curve.append(
				points[index].cubic_interpolate(points[index + 1], before, after, part / 4.0)
			)
	return curve
