extends Control
## The plane, coloured by the network's scores on a grid, and the points on it.

signal clicked(point: Vector2, label: int)

const Classifier := preload("res://boundary/classifier.gd")
const Look := preload("res://shared/look.gd")

const COLORS: Array[Color] = [Look.TEAL, Look.AMBER, Look.PINK]
const GRID := Vector2i(120, 80)
const PIXELS_PER_UNIT := 150.0

var classifier: Classifier
var brush := 0
## The middle of every cell of the grid, row by row.
var places: Tensor

var _field := TextureRect.new()
var _scores := ImageTexture.create_from_image(
	Image.create(GRID.x, GRID.y, false, Image.FORMAT_RGBH)
)
var _dot := _make_dot()
var _last_click := Vector2.INF


func _ready() -> void:
	var middles := PackedVector2Array()
	for y: int in GRID.y:
		for x: int in GRID.x:
			middles.append(to_plane(Vector2(x + 0.5, y + 0.5) / Vector2(GRID) * size))
	places = Tensor.create(middles)

	var paint := ShaderMaterial.new()
	paint.shader = preload("res://boundary/regions.gdshader")
	paint.set_shader_parameter("colors", PackedColorArray(COLORS))
	paint.set_shader_parameter("ground", Look.PANEL)
	paint.set_shader_parameter("size", size)
	_field.material = paint
	_field.texture = _scores
	_field.size = size
	_field.show_behind_parent = true
	_field.mouse_filter = MOUSE_FILTER_IGNORE
	add_child(_field)
	mouse_default_cursor_shape = CURSOR_CROSS
	texture_filter = TEXTURE_FILTER_LINEAR_WITH_MIPMAPS


func to_plane(pixel: Vector2) -> Vector2:
	return (pixel - size / 2.0) / PIXELS_PER_UNIT


## Three scores for each cell are already an RGB image.
func show_scores(scores: PackedFloat32Array) -> void:
	var bytes := scores.to_byte_array()
	var image := Image.create_from_data(GRID.x, GRID.y, false, Image.FORMAT_RGBF, bytes)
	image.convert(Image.FORMAT_RGBH)  # Phones cannot smooth a texture of full floats.
	_scores.update(image)
	queue_redraw()


func _gui_input(event: InputEvent) -> void:
	var mouse := event as InputEventMouse
	if mouse == null or not mouse.button_mask & (MOUSE_BUTTON_MASK_LEFT | MOUSE_BUTTON_MASK_RIGHT):
		_last_click = Vector2.INF
	elif mouse.position.distance_to(_last_click) > 20.0 and get_rect().has_point(mouse.position):
		_last_click = mouse.position
		var shift := 0 if mouse.button_mask & MOUSE_BUTTON_MASK_LEFT else 1
		clicked.emit(to_plane(mouse.position), (brush + shift) % COLORS.size())


func _draw() -> void:
	_field.visible = not classifier.points.is_empty()
	if not _field.visible:
		Look.write(self, size / 2.0, "Add points of two or three colours", 20)
	for index: int in classifier.points.size():
		var center := classifier.points[index] * PIXELS_PER_UNIT + size / 2.0
		var color := COLORS[classifier.labels[index]]
		draw_texture_rect(_dot, Rect2(center, Vector2.ZERO).grow(8.0), false, color)


# Hundreds of one texture are drawn in one call, which hundreds of circles are not.
static func _make_dot() -> ImageTexture:
	var image := Image.new()
	var circle := '<circle cx="32" cy="32" r="26" fill="#fff" stroke="#222" stroke-width="7"/>'
	image.load_svg_from_string('<svg width="64" height="64">%s</svg>' % circle)
	image.generate_mipmaps()
	return ImageTexture.create_from_image(image)
