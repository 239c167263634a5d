extends RefCounted
## Turns strokes of any size, anywhere, into an image like the data set's: the digit stands upright,
## fills 20 × 32 dots in the middle of 32 × 32, and each pixel counts the ink in 4 × 4 of them.

const DOTS := 32
const BOX := Vector2(20, 32)
const PEN_RADIUS := 2.7
## A narrow digit is widened only so far, or a wobble in a 1 would become its shape.
const MOST_WIDENING := 1.25
const MOST_SLANT := 0.8


## Returns 64 values from 0 to 1, row by row.
static func scan(strokes: Array[PackedVector2Array]) -> PackedFloat32Array:
	var points := _trace(strokes)
	if points.is_empty():
		return Tensor.zeros([64]).values
	var ink := Tensor.create(_fitted(_upright(points)))
	var across := Tensor.arange(0.5, DOTS).reshape([1, DOTS, 1]).sub(ink.slice(1, 0, 1).flatten())
	var down := Tensor.arange(0.5, DOTS).reshape([DOTS, 1, 1]).sub(ink.slice(1, 1, 2).flatten())
	var distances := across.square().add(down.square()).min(2).sqrt()
	var dots := distances.neg().add(PEN_RADIUS + 0.5).clamp(0, 1)
	return dots.reshape([8, 4, 8, 4]).mean([1, 3]).values


# About 200 evenly spaced points, so that the speed of the hand does not matter.
static func _trace(strokes: Array[PackedVector2Array]) -> PackedVector2Array:
	var length := 0.0
	for stroke: PackedVector2Array in strokes:
		for index: int in range(1, stroke.size()):
			length += stroke[index - 1].distance_to(stroke[index])
	var points := PackedVector2Array()
	for stroke: PackedVector2Array in strokes:
		points.append_array(stroke.slice(0, 1))
		for target: Vector2 in stroke:
			while points[-1].distance_to(target) > length / 200.0 + 0.01:
				points.append(points[-1].move_toward(target, length / 200.0 + 0.01))
	return points


# Shears away the slant of the line that fits the points best.
static func _upright(points: PackedVector2Array) -> PackedVector2Array:
	var moments := Vector2.ZERO
	var mean := Vector2.ZERO
	for point: Vector2 in points:
		mean += point / points.size()
	for point: Vector2 in points:
		moments += (point - mean) * (point.y - mean.y)
	var slant := clampf(moments.x / maxf(moments.y, 0.001), -MOST_SLANT, MOST_SLANT)
	return Transform2D(Vector2.RIGHT, Vector2(-slant, 1), Vector2.ZERO) * points


static func _fitted(points: PackedVector2Array) -> PackedVector2Array:
	var bounds := _bounds(points)
	var zoom := (BOX - Vector2.ONE * 2.0 * PEN_RADIUS) / bounds.size.maxf(0.001)
	zoom.x = minf(zoom.x, zoom.y * MOST_WIDENING)
	var centered := Transform2D.IDENTITY.translated(-bounds.get_center())
	return centered.scaled(zoom).translated(Vector2.ONE * DOTS / 2.0) * points


static func _bounds(points: PackedVector2Array) -> Rect2:
	var bounds := Rect2(points[0], Vector2.ZERO)
	for point: Vector2 in points:
		bounds = bounds.expand(point)
	return bounds
