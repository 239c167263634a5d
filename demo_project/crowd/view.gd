extends Control
## The crowd as one MultiMesh, whose buffer is put together from tensors with no loop in GDScript.

const Look := preload("res://shared/look.gd")
const Motion := preload("res://crowd/motion.gd")

const PIXELS_PER_UNIT := 290.0
const DART := '<svg width="64" height="64"><path d="M60 32 6 54 18 32 6 10Z" fill="#fff"/></svg>'

var _darts := MultiMesh.new()
var _colors: Tensor
var _headings: Tensor
var _threat := Vector2.ZERO


func _ready() -> void:
	var quad := QuadMesh.new()
	quad.size = Vector2(10, 10)
	_darts.mesh = quad
	_darts.use_colors = true
	var image := Image.new()
	image.load_svg_from_string(DART)
	image.fix_alpha_edges()
	image.generate_mipmaps()
	var instance := MultiMeshInstance2D.new()
	instance.multimesh = _darts
	instance.texture = ImageTexture.create_from_image(image)
	instance.texture_filter = TEXTURE_FILTER_LINEAR_WITH_MIPMAPS
	instance.position = size / 2.0
	add_child(instance)


## Returns where the mouse is or, while that is off the stage, a point that wanders.
func threat(seconds: float) -> Vector2:
	var mouse := get_local_mouse_position()
	if get_rect().has_point(mouse):
		return (mouse - size / 2.0) / PIXELS_PER_UNIT
	return Vector2(sin(seconds * 0.5) * 1.3, sin(seconds * 0.8 + 1.0) * 0.6)


func show_crowd(motion: Motion, threat_place: Vector2) -> void:
	if _darts.instance_count != motion.positions.size():
		_dress(motion.positions.size())
	_headings = _headings.add(motion.velocities.mul(2))
	_headings = _headings.div(_headings.square().sum(1, true).add(1e-9).sqrt())
	var fear := motion.fear(Tensor.create(threat_place)).mul(3).minimum(1)
	var colors := _colors.add(Tensor.create(Look.PINK).sub(_colors).mul(fear))

	# A row of the buffer is cos, -sin, 0, x, sin, cos, 0, y, and then the colour.
	var from_heading := Tensor.create([[1, 0, 0, 0, 0, 1, 0, 0], [0, -1, 0, 0, 1, 0, 0, 0]])
	var from_position := Tensor.create([[0, 0, 0, 1, 0, 0, 0, 0], [0, 0, 0, 0, 0, 0, 0, 1]])
	var places := motion.positions.matmul(from_position.mul(PIXELS_PER_UNIT))
	_darts.buffer = Tensor.concat([places.add(_headings.matmul(from_heading)), colors], 1).values
	_threat = threat_place * PIXELS_PER_UNIT + size / 2.0
	queue_redraw()


func _dress(count: int) -> void:
	_darts.instance_count = count
	_headings = Tensor.randn([count, 2])
	var colors := PackedColorArray()
	for member: int in count:
		colors.append(Look.TEAL.lerp(Look.BLUE, float(member) / count).lightened(randf() * 0.3))
	_colors = Tensor.create(colors)


func _draw() -> void:
	for halo: int in 4:
		Look.disc(self, _threat, 16.0 + halo * 12.0, Color(Look.AMBER, 0.045))
	Look.disc(self, _threat, 9.0, Look.AMBER)
