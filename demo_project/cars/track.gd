extends StaticBody2D
## A closed road, with walls for the cars' rays to see.

const HALF_WIDTH := 36.0
## The corners that each track's middle is rounded from, as x, y, x, y... in a field of 900 × 600.
const LAYOUTS: Array[String] = [
	(
		"330 540 560 540 790 545 865 420 715 335 745 235 865 160 790 40 590 60 565 230 510 400 "
		+ "365 375 360 190 280 45 90 55 50 220 215 320 50 425 130 548"
	),
	(
		"450 540 700 550 845 480 840 260 840 70 670 40 590 160 705 290 605 430 465 365 470 180 "
		+ "380 50 150 50 35 140 120 260 305 235 305 390 130 360 30 470 170 552"
	),
]

var middle := Curve2D.new()

var _walls := ConcavePolygonShape2D.new()


func _init() -> void:
	var shape := CollisionShape2D.new()
	shape.shape = _walls
	add_child(shape)
	lay_out(0)


func lay_out(layout: int) -> void:
	var numbers := LAYOUTS[layout].split_floats(" ")
	var corners := PackedVector2Array()
	for index: int in range(0, numbers.size(), 2):
		corners.append(Vector2(numbers[index], numbers[index + 1]))
	middle.clear_points()
	middle.bake_interval = 12.0
	for index: int in corners.size() + 1:
		var before := corners[index - 1]
		var after := corners[(index + 1) % corners.size()]
		var point := (before + corners[index % corners.size()] * 4.0 + after) / 6.0
		middle.add_point(point, (before - after) / 6.0, (after - before) / 6.0)

	var segments := PackedVector2Array()
	for wall: PackedVector2Array in [line(-HALF_WIDTH), line(HALF_WIDTH)]:
		for index: int in range(1, wall.size()):
			segments.append_array([wall[index - 1], wall[index]])
	_walls.segments = segments


## Returns the closed line that runs `offset` to the right of the road's middle.
func line(offset: float) -> PackedVector2Array:
	var points := middle.get_baked_points().slice(0, -1)
	var shifted := PackedVector2Array()
	for index: int in points.size():
		var ahead := points[index - 1].direction_to(points[(index + 1) % points.size()])
		shifted.append(points[index] - ahead.orthogonal() * offset)
	return shifted + shifted.slice(0, 1)
