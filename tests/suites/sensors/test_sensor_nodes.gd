extends "res://support/sensor_suite.gd"

const CLASSES := ["RaySensor2D", "RaySensor3D", "OccupancySensor2D", "OccupancySensor3D"]


class Warnings:
	extends Logger
	var seen := []

	func _log_error(_function, _file, _line, code, rationale, _notify, type, _traces):
		if type == ERROR_TYPE_WARNING:
			seen.append(code + rationale)


func test_a_sensor_under_a_plain_node_warns_once():
	name = "Plain"
	for sensor_class in CLASSES:
		var warnings := Warnings.new()
		OS.add_logger(warnings)
		sensor(sensor_class, {}).observe()
		sensor(sensor_class, {"top_level": true}, self).observe()
		var stuck = sensor(sensor_class, {}, self)
		stuck.observe()
		stuck.collision_mask = 3
		stuck.observe()
		OS.remove_logger(warnings)
		if check_eq(warnings.seen.size(), 1, sensor_class):
			check('will not move, because its parent "Plain"' in warnings.seen[0])


func test_drawing_changes_no_value_and_adds_no_child():
	place("CircleShape2D", {"radius": 20}, Vector2(50, 0))
	place("SphereShape3D", {"radius": 1}, Vector3(2, 0, 0))
	var hidden := CLASSES.map(func(sensor_class): return sensor(sensor_class, {}))
	get_tree().debug_collisions_hint = true
	var shown := CLASSES.map(func(sensor_class): return sensor(sensor_class, {}))
	await settle()
	for index in 4:
		check_eq(shown[index].observe(), hidden[index].observe())
		check(Array(shown[index].observe()).max() > 0 and shown[index].get_child_count(true) == 0)
		shown[index].hide()
		shown[index].reparent(hidden[index].get_parent())
	await get_tree().process_frame
	get_tree().debug_collisions_hint = false


func test_a_scene_keeps_the_settings():
	var settings := {"collision_mask": 6, "collide_with_areas": true, "ignore_own_body": false}
	settings.detected_groups = PackedStringArray(["coin"])
	var own := [{"ray_count": 3}, {"row_count": 2}, {"grid_size": Vector2i(2, 7)}]
	own.append({"cell_size": Vector3(1, 2, 3)})
	for index in 4:
		var expected := settings.merged(own[index])
		var scene := PackedScene.new()
		scene.pack(sensor(CLASSES[index], expected))
		var copy := scene.instantiate()
		for property in expected:
			check_eq(copy.get(property), expected[property], property)
		copy.free()


func test_mistakes_change_nothing():
	var rays = sensor("RaySensor3D", {})
	rays.ray_count = 0
	expect_error(["RaySensor3D.ray_count", "at least 1"])
	rays.row_count = 1 << 60
	expect_error(["at most 4096"])
	rays.ray_length = NAN
	expect_error(["ray_length is NaN"])
	rays.detected_groups = range(33).map(str)
	expect_error(["33 groups", "32"])
	rays.add_exception(self)
	expect_error(["add_exception", "CollisionObject3D"])
	check_eq(rays.observe().size(), 16)
	var grid = sensor("OccupancySensor2D", {})
	grid.grid_size = Vector2i(100000, 100000)
	expect_error(["at most 16384"])
	grid.cell_size = Vector2(8, 0)
	expect_error(["cell_size is [8.0, 0.0]"])
	check_eq(grid.observe().size(), 25)
	grid.transform = Transform2D(Vector2.ZERO, Vector2.ZERO, Vector2.ZERO)
	check_eq(grid.observe(), [])
	expect_error(["scale of 0"])
	var loose := RaySensor2D.new()
	check_eq(loose.observe(), [])
	expect_error(["RaySensor2D.observe", "not in the scene tree"])
	loose.free()
