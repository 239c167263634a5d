extends Control
## The pad to draw on, what the network makes of it, and some digits that it is tested on.

signal drawn

const Look := preload("res://shared/look.gd")

const PAD := Rect2(30, 48, 380, 380)
const SCAN := Rect2(440, 48, 176, 176)
const ANSWER := Rect2(440, 252, 176, 176)
const BARS := Rect2(680, 48, 190, 380)
const SAMPLES := Rect2(30, 480, 840, 105)
const SAMPLE_GRID := Vector2i(24, 3)
## After a pause of this many seconds, a stroke starts a new digit.
const PAUSE := 1.5

var strokes: Array[PackedVector2Array] = []
var chances := PackedFloat32Array()

var _pixels := PackedFloat32Array()
var _samples: ImageTexture
var _marks := PackedFloat32Array()
var _is_drawing := false
var _idle_seconds := 0.0


func _init() -> void:
	texture_filter = TEXTURE_FILTER_NEAREST
	clear()


func clear() -> void:
	strokes.clear()
	_is_drawing = false
	show_reading(Tensor.zeros([64]).values, Tensor.zeros([10]).values)


func show_reading(pixels: PackedFloat32Array, digit_chances: PackedFloat32Array) -> void:
	_pixels = pixels
	chances = digit_chances


func show_samples(images: Tensor) -> void:
	var ink := images.reshape([1, -1, 8])
	var white := ink.ones_like()
	_samples = ImageTexture.create_from_image(Tensor.concat([white, white, white, ink]).to_image())


func mark_samples(marks: PackedFloat32Array) -> void:
	_marks = marks


func _gui_input(event: InputEvent) -> void:
	var click := event as InputEventMouseButton
	if click and click.button_index == MOUSE_BUTTON_RIGHT:
		clear()
	elif click and click.button_index == MOUSE_BUTTON_LEFT:
		var starts := click.pressed and PAD.has_point(click.position)
		if starts and _idle_seconds > PAUSE:
			clear()
		if starts:
			strokes.append(PackedVector2Array())
			_idle_seconds = 0.0
		_is_drawing = starts
	if _is_drawing and event is InputEventMouse:
		var inside := PAD.grow(-12)
		var point: Vector2 = event.position.clamp(inside.position, inside.end)
		if strokes[-1].is_empty() or strokes[-1][-1].distance_to(point) > 4.0:
			strokes[-1].append(point)
			drawn.emit()


func _process(delta: float) -> void:
	_idle_seconds = 0.0 if _is_drawing else _idle_seconds + delta
	queue_redraw()


func _draw() -> void:
	Look.write(self, Vector2(PAD.get_center().x, 28), "Your drawing")
	Look.write(self, Vector2(SCAN.get_center().x, 28), "What it sees")
	Look.write(self, Vector2(BARS.get_center().x - 12, 28), "How sure it is")
	Look.write(self, Vector2(450, 458), "Digits that it never trains on: pink ones are misread")
	_draw_pad()
	_draw_reading()
	for index: int in mini(_marks.size(), SAMPLE_GRID.x * SAMPLE_GRID.y):
		var cell := Vector2(index % SAMPLE_GRID.x, floorf(float(index) / SAMPLE_GRID.x))
		var place := Rect2(SAMPLES.position + cell * 35.0, Vector2(35, 35)).grow(-5.5)
		var color := Look.TEAL if _marks[index] > 0.0 else Look.PINK
		draw_texture_rect_region(_samples, place, Rect2(0, index * 8, 8, 8), color)


func _draw_pad() -> void:
	draw_style_box(Look.box(Look.NIGHT, 12), PAD)
	draw_style_box(Look.outline(Look.LINE, 12), PAD)
	if strokes.is_empty():
		Look.write(self, PAD.get_center(), "Draw a digit here", 20, Look.LINE.lightened(0.2))
	elif _idle_seconds > PAUSE:
		Look.write(self, Vector2(PAD.get_center().x, PAD.end.y - 20), "Draw another")
	var ink := Look.TEXT if _idle_seconds <= PAUSE else Look.MUTED
	for stroke: PackedVector2Array in strokes:
		for index: int in stroke.size():
			Look.disc(self, stroke[index], 10.0, ink)
			draw_line(stroke[maxi(index - 1, 0)], stroke[index], ink, 20.0, true)


func _draw_reading() -> void:
	for index: int in _pixels.size():
		var cell := Rect2(SCAN.position + Vector2(index % 8, index >> 3) * 22.0, Vector2(21, 21))
		draw_rect(cell, Look.NIGHT.lerp(Look.TEXT, _pixels[index]))
	var best := -1 if strokes.is_empty() else chances.find(Array(chances).max())
	draw_style_box(Look.box(Look.RAISED, 12), ANSWER)
	Look.write(self, ANSWER.get_center(), str(best) if best >= 0 else "?", 130, Look.AMBER)
	for digit: int in chances.size():
		var bar := Rect2(BARS.position + Vector2(0, digit * 39.5 + 2), Vector2(BARS.size.x, 20))
		var color := Look.AMBER if digit == best else Look.MUTED
		Look.write(self, bar.position + Vector2(-20, 10), str(digit), 18, color)
		draw_style_box(Look.box(Look.RAISED, 5), bar)
		bar.size.x *= chances[digit]
		if bar.size.x > 2.0:
			draw_style_box(Look.box(color, 5), bar)
