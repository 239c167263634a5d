extends "res://support/sensor_suite.gd"


func test_a_2d_grid_has_a_channel_for_anything_and_one_for_each_group():
	# Fills two cells exactly, and only touches their neighbours.
	place("RectangleShape2D", {"size": Vector2(20, 20)}, Vector2(5, -10)).add_to_group("wall")
	place("CircleShape2D", {"radius": 2}, Vector2(10, -10)).add_to_group("coin")
	place("CircleShape2D", {"radius": 2}, Vector2(-10, 15))
	var grid = sensor("OccupancySensor2D", {"grid_size": Vector2i(3, 2)})
	grid.cell_size = Vector2(10, 20)
	grid.detected_groups = ["coin", "wall"]
	await settle()
	check_eq(
		Tensor.from_packed(grid.observe(), [3, 2, 3]).to_array(),
		[[[0, 1, 1], [1, 0, 0]], [[0, 0, 1], [0, 0, 0]], [[0, 1, 1], [0, 0, 0]]]
	)
	grid.rotation = PI
	check_eq(grid.observe().slice(0, 6), [0, 0, 1, 1, 1, 0])


func test_a_circle_does_not_fill_the_corners_of_its_bounds():
	# The nearest point of a corner cell is 16 * sqrt(2) = 22.6 from the centre.
	var circle := place("CircleShape2D", {"radius": 21}, Vector2.ZERO)
	var outside = sensor("OccupancySensor2D", {"grid_size": Vector2i(3, 3)})
	var inside = sensor("OccupancySensor2D", {"grid_size": Vector2i(3, 3)}, circle)
	await settle()
	check_eq(outside.observe(), [0, 1, 0, 1, 1, 1, 0, 1, 0])
	check_eq(inside.observe(), [0, 0, 0, 0, 0, 0, 0, 0, 0], "its own body")


func test_a_3d_grid_is_ordered_by_y_then_z_then_x():
	place("BoxShape3D", {"size": Vector3.ONE}, Vector3(1, -0.5, -0.5))
	place("SphereShape3D", {"radius": 0.2}, Vector3(-1, 0.5, -0.5), "Area").add_to_group("coin")
	var grid = sensor("OccupancySensor3D", {"grid_size": Vector3i(3, 2, 2)})
	await settle()
	check_eq(grid.observe(), [0, 0, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0])
	grid.collide_with_areas = true
	grid.detected_groups = ["coin"]
	var values: PackedFloat32Array = grid.observe()
	check_eq(range(24).filter(func(index): return values[index] == 1), [2, 6, 18])
	grid.collision_mask = 2
	check_eq(grid.observe().count(1), 0)


func test_tile_maps_are_seen():
	var tiles := TileSet.new()
	tiles.add_physics_layer()
	var source := TileSetAtlasSource.new()
	source.texture = ImageTexture.create_from_image(Image.create(16, 16, false, Image.FORMAT_L8))
	tiles.add_source(source, 0)
	source.create_tile(Vector2i.ZERO)
	var tile := source.get_tile_data(Vector2i.ZERO, 0)
	tile.add_collision_polygon(0)
	var square := [Vector2(-8, -8), Vector2(8, -8), Vector2(8, 8), Vector2(-8, 8)]
	tile.set_collision_polygon_points(0, 0, square)
	var map = make("TileMapLayer", {"tile_set": tiles, "position": Vector2(-8, -8)})
	add_child(map)
	map.add_to_group("wall")
	for cell in [Vector2i(1, 0), Vector2i(1, 1), Vector2i(-1, -1)]:
		map.set_cell(cell, 0, Vector2i.ZERO)
	map.update_internals()
	var grid = sensor("OccupancySensor2D", {"grid_size": Vector2i(3, 3)})
	grid.cell_size = Vector2(16, 16)
	var rays = sensor("RaySensor2D", {"ray_count": 9, "ray_length": 32})
	rays.detected_groups = ["wall"]
	await settle()
	check_eq(grid.observe(), [1, 0, 0, 0, 0, 1, 0, 0, 1])
	check_close(rays.observe().slice(8, 10), [0.75, 1])


func test_shapes_that_are_not_simple_are_seen():
	place("WorldBoundaryShape2D", {}, Vector2(0, 20))
	var grid = sensor("OccupancySensor2D", {"grid_size": Vector2i(2, 3)})
	await settle()
	check_eq(grid.observe(), [0, 0, 0, 0, 1, 1])


func test_a_one_sided_wall_is_seen_by_a_grid_whose_centre_is_behind_it():
	var faces := [Vector3(-30, -30, 0), Vector3(0, 30, 0), Vector3(30, -30, 0)]
	place("ConcavePolygonShape3D", {"data": faces}, Vector3(0, 0, 0.8))
	var grid = sensor("OccupancySensor3D", {"grid_size": Vector3i(1, 1, 3)})
	await settle()
	check_eq(grid.observe(), [0, 0, 1])
