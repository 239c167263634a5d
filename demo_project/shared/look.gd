extends RefCounted
## The colours, the theme and the few shapes that all the demos share.

const NIGHT := Color("0d121c")
const PANEL := Color("161e2e")
const RAISED := Color("222d44")
const LINE := Color("35446a")
const MUTED := Color("8e9cba")
const TEXT := Color("eaeffa")
const TEAL := Color("3ddbc0")
const AMBER := Color("ffb454")
const PINK := Color("ff6b94")
const BLUE := Color("62a8ff")


static func theme() -> Theme:
	var made := Theme.new()
	made.default_font_size = 14
	made.set_color("font_color", "Label", TEXT)
	made.set_stylebox("panel", "PanelContainer", box(PANEL, 12, 12))
	for container: String in ["HBoxContainer", "VBoxContainer"]:
		made.set_constant("separation", container, 10)
	var fills := {"normal": RAISED, "hover": LINE, "pressed": TEAL, "hover_pressed": TEAL}
	for state: String in fills:
		made.set_stylebox(state, "Button", box(fills[state], 8, 8))
	made.set_stylebox("disabled", "Button", box(PANEL, 8, 8))
	made.set_stylebox("focus", "Button", outline(TEXT, 8))
	made.set_color("font_color", "Button", TEXT)
	made.set_color("font_pressed_color", "Button", NIGHT)
	made.set_color("font_hover_pressed_color", "Button", NIGHT)
	return made


static func box(color: Color, radius: int, margin: int = 0) -> StyleBoxFlat:
	var style := StyleBoxFlat.new()
	style.bg_color = color
	style.set_corner_radius_all(radius)
	style.set_content_margin_all(margin)
	return style


static func outline(color: Color, radius: int) -> StyleBoxFlat:
	var style := box(Color.TRANSPARENT, radius)
	style.draw_center = false
	style.border_color = color
	style.set_border_width_all(2)
	return style


static func label(text: String, font_size: int = 14, color: Color = TEXT) -> Label:
	var made := Label.new()
	made.text = text
	made.add_theme_font_size_override("font_size", font_size)
	made.add_theme_color_override("font_color", color)
	return made


## Draws one line of text with its middle at `center`.
static func write(
	on: CanvasItem, center: Vector2, text: String, font_size: int = 14, color: Color = MUTED
) -> void:
	var start := center + Vector2(-500.0, font_size * 0.36)
	var font := ThemeDB.fallback_font
	on.draw_string(font, start, text, HORIZONTAL_ALIGNMENT_CENTER, 1000.0, font_size, color)


static func disc(on: CanvasItem, center: Vector2, radius: float, color: Color) -> void:
	on.draw_circle(center, radius, color, true, -1.0, true)


static func ring(on: CanvasItem, center: Vector2, radius: float, color: Color) -> void:
	on.draw_circle(center, radius, color, false, 2.0, true)


## Draws a line that grows out of nothing towards its last point.
static func trail(on: CanvasItem, points: PackedVector2Array, color: Color, width: float) -> void:
	var colors := PackedColorArray()
	for index: int in points.size():
		colors.append(Color(color, color.a * index / points.size()))
	if points.size() > 1:
		on.draw_polyline_colors(points, colors, width, true)
