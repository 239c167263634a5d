extends "res://support/demo_suite.gd"

const Game := preload("res://support/gmind/game.gd")

## Strokes as x, y, x, y... in a box 100 high. They are written apart from the demo's own pen, with
## the corners and the gaps that a mouse leaves.
const DRAWINGS := [
	[0, [[35, 2, 12, 12, 0, 45, 5, 82, 30, 100, 58, 88, 68, 50, 60, 14, 38, 0]]],
	[0, [[50, 0, 15, 15, 0, 55, 20, 95, 55, 100, 88, 70, 88, 28, 62, 6]]],
	[1, [[20, 0, 21, 40, 18, 100]]],
	[1, [[0, 35, 28, 0, 27, 100]]],
	[2, [[3, 22, 18, 3, 45, 0, 62, 18, 58, 42, 30, 72, 0, 98, 70, 100]]],
	[2, [[0, 10, 30, 0, 55, 12, 52, 38, 5, 95, 35, 92, 72, 97]]],
	[3, [[2, 10, 30, 0, 55, 12, 50, 36, 22, 47, 55, 56, 64, 78, 42, 99, 0, 92]]],
	[3, [[0, 0, 58, 2, 25, 40, 55, 50, 62, 78, 35, 100, 0, 95]]],
	[4, [[48, 0, 0, 66, 72, 65], [52, 0, 52, 100]]],
	[4, [[5, 0, 2, 52, 62, 50], [58, 2, 60, 100]]],
	[5, [[62, 0, 10, 2, 6, 44, 38, 38, 62, 58, 58, 86, 30, 100, 0, 90]]],
	[5, [[8, 0, 5, 42, 45, 45, 60, 70, 42, 98, 2, 97], [8, 0, 66, 0]]],
	[6, [[52, 0, 22, 18, 3, 55, 6, 88, 32, 100, 58, 84, 56, 58, 30, 50, 5, 66]]],
	[6, [[58, 6, 32, 0, 8, 26, 0, 70, 22, 100, 55, 95, 64, 68, 42, 52, 4, 62]]],
	[7, [[0, 2, 66, 0, 42, 50, 24, 100]]],
	[7, [[0, 0, 60, 2, 28, 100], [15, 52, 68, 50]]],
	[8, [[52, 10, 28, 0, 6, 16, 16, 40, 54, 62, 58, 88, 30, 100, 2, 84, 12, 60, 50, 32, 52, 10]]],
	[
		8,
		[
			[30, 0, 8, 12, 10, 36, 32, 46, 54, 34, 52, 10, 30, 0],
			[32, 46, 4, 62, 4, 88, 32, 100, 60, 88, 58, 60, 32, 46]
		]
	],
	[9, [[56, 10, 30, 0, 4, 14, 2, 38, 26, 50, 56, 34, 58, 8, 56, 100]]],
	[9, [[58, 14, 32, 0, 6, 12, 4, 38, 30, 50, 60, 30, 60, 68, 42, 98, 8, 94]]],
]


func test_it_learns_and_then_reads_drawings_of_any_size_anywhere_on_the_pad():
	var page = open("digits")
	var data = page.reader.data
	check(data.accuracy(page.reader.model) < 0.4)
	await run_frames(page, page.Reader.STEPS / page.STEPS_PER_FRAME)
	check(page.reader.is_trained())
	check(data.accuracy(page.reader.model) > 0.95, str(data.accuracy(page.reader.model)))

	var right = Tensor.zeros([10]).values
	for drawing in DRAWINGS:
		for _attempt in 5:
			press(page, "Clear the pad")
			_draw_on(page.view, drawing[1])
			var answer = Tensor.create(page.view.chances).argmax().item()
			right[drawing[0]] += 0.1 if answer == drawing[0] else 0.0
	check(Tensor.create(right).mean().item() > 0.9, str(right))
	check(Tensor.create(right).min().item() > 0.45, str(right))

	press(page, "Forget, and learn again")
	check(data.accuracy(page.reader.model) < 0.4)


func test_a_dot_a_dash_and_a_stroke_that_leaves_the_pad_are_read_as_something():
	var page = open("digits")
	var start = page.view.PAD.get_center()
	for end in [start, start + Vector2(150, 0), Vector2(-5000, 9000)]:
		drag(page.view, [start], MOUSE_BUTTON_RIGHT)
		check_eq(page.view.strokes.size(), 0)
		drag(page.view, [start, end])
		check_close(Tensor.create(page.view.chances).sum().item(), 1.0)


func test_without_a_window_the_project_learns_in_the_console():
	var game := Game.new(scratch_dir())
	game.install_noggin()
	game.load_extensions([Game.NOGGIN_EXTENSION])
	for file in ["project.godot", "main.tscn", "main.gd"]:
		game.write(file, FileAccess.get_file_as_bytes(project.path_join(file)))
	for folder in ["data", "digits"]:
		game.copy_in(project.path_join(folder), folder)
	var run := game.godot(["--quit-after", "1"])
	check(run.code == 0 and "ERROR" not in run.output, run.output)
	check(run.output.get_slice("held-out accuracy", 1).strip_edges().to_float() > 95, run.output)


# At a random size, slant and place, with a shaking hand.
func _draw_on(view: Control, strokes: Array):
	var zoom = randf_range(0.8, 2.6)
	var room = 140.0 - 50.0 * zoom
	var middle = view.PAD.get_center() + Vector2(randf_range(-1, 1), randf_range(-1, 1)) * room
	var across = Vector2(randf_range(0.8, 1.2), randf_range(-0.08, 0.08))
	var place = Transform2D(across * zoom, Vector2(randf_range(-0.25, 0.1), 1) * zoom, middle)
	for stroke in strokes:
		var points = []
		for index in range(0, stroke.size(), 2):
			var shake = Vector2(randfn(0, 2), randfn(0, 2))
			points.append(place * (Vector2(stroke[index] - 35, stroke[index + 1] - 50) + shake))
		drag(view, points)
