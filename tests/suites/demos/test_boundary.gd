extends "res://support/demo_suite.gd"


func test_it_learns_each_pattern_within_three_seconds():
	var page = open("boundary")
	for pattern in ["Spiral", "Rings"]:
		press(page, pattern)
		check(page.classifier.accuracy() < 0.7, pattern)
		await run_frames(page, 180)
		check(page.classifier.accuracy() > 0.95, "%s %f" % [pattern, page.classifier.accuracy()])


func test_the_boundary_follows_new_points_after_it_has_settled():
	var page = open("boundary")
	press(page, "Nothing")
	await run_frames(page, 1)
	drag(page.view, [Vector2(200, 200), Vector2(200, 400)])
	drag(page.view, [Vector2(600, 200), Vector2(600, 400)], MOUSE_BUTTON_RIGHT)
	await run_frames(page, 600)
	check_eq([_class_at(page, 200), _class_at(page, 600), _class_at(page, 800)], [0, 1, 1])
	press(page, "Pink")
	drag(page.view, [Vector2(800, 200), Vector2(800, 400)])
	await run_frames(page, 60)
	check_eq([_class_at(page, 200), _class_at(page, 600), _class_at(page, 800)], [0, 1, 2])


func test_only_the_latest_points_are_kept():
	var page = open("boundary")
	for _stroke in page.MOST_POINTS:
		drag(page.view, [Vector2(10, 10)], MOUSE_BUTTON_RIGHT)
	check_eq(page.classifier.labels.count(1), page.MOST_POINTS)
	check_eq(page.classifier.points.size(), page.MOST_POINTS)


func _class_at(page, x: float) -> int:
	var place = Tensor.create([page.view.to_plane(Vector2(x, 200))])
	return int(Tensor.create(page.classifier.scores(place)).argmax().item())
