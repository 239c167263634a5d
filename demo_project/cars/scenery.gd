extends Node2D
## The road and the trees, which are drawn again only when the track changes.

const Look := preload("res://shared/look.gd")
const Track := preload("res://cars/track.gd")

var track: Track


func _draw() -> void:
	_draw_trees()
	var left := track.line(-Track.HALF_WIDTH)
	var right := track.line(Track.HALF_WIDTH)
	var middle := track.line(0.0)
	for index: int in range(1, middle.size()):
		var slab := [left[index - 1], left[index], right[index], right[index - 1]]
		draw_primitive(slab, [Look.RAISED], [])
		if index % 3 == 0:
			draw_line(middle[index - 1], middle[index], Look.LINE, 2.0, true)
	for wall: PackedVector2Array in [left, right]:
		draw_polyline(wall, Look.LINE.lightened(0.15), 3.0, true)

	draw_set_transform_matrix(track.middle.sample_baked_with_rotation(0.0))
	for row: int in 12:
		for column: int in range(row % 2, 3, 2):
			var corner := Vector2(16 + column * 6, row * 6 - Track.HALF_WIDTH)
			draw_rect(Rect2(corner, Vector2(6, 6)), Look.MUTED)


func _draw_trees() -> void:
	var random := RandomNumberGenerator.new()
	random.seed = 1
	for _tree: int in 260:
		var place := Vector2(random.randf_range(24, 876), random.randf_range(24, 576))
		var radius := random.randf_range(7, 15)
		if track.middle.get_closest_point(place).distance_to(place) > Track.HALF_WIDTH + 26.0:
			Look.disc(self, place + Vector2(2, 3), radius, Look.PANEL.darkened(0.25))
			Look.disc(
				self, place, radius, Look.PANEL.lerp(Look.TEAL, random.randf_range(0.07, 0.2))
			)
