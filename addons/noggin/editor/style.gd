@tool
extends RefCounted
## The editor's colours, icons and scale, and small controls made of them.


static func color(name: String) -> Color:
	return EditorInterface.get_editor_theme().get_color(name, "Editor")


static func icon(name: String) -> Texture2D:
	return EditorInterface.get_editor_theme().get_icon(name, "EditorIcons")


static func scaled(pixels: float) -> int:
	return roundi(pixels * EditorInterface.get_editor_scale())


## Plain text, so that nothing from a user's file is taken for markup or translated.
static func label(text := "", is_faint := false) -> Label:
	var made := Label.new()
	made.text = text
	made.auto_translate_mode = Node.AUTO_TRANSLATE_MODE_DISABLED
	made.add_theme_stylebox_override("normal", StyleBoxEmpty.new())
	made.self_modulate.a = 0.65 if is_faint else 1.0
	return made


## A label that takes the room that is left, and never asks for more.
static func filler(text := "", is_faint := false) -> Label:
	var made := label(text, is_faint)
	made.size_flags_horizontal = Control.SIZE_EXPAND_FILL
	made.text_overrun_behavior = TextServer.OVERRUN_TRIM_ELLIPSIS
	return made


static func paragraph(text := "", is_faint := false) -> Label:
	var made := label(text, is_faint)
	made.size_flags_horizontal = Control.SIZE_EXPAND_FILL
	made.autowrap_mode = TextServer.AUTOWRAP_WORD_SMART
	made.custom_minimum_size.x = scaled(100)
	return made


static func button(name: String, icon_name: String, on_press: Callable) -> Button:
	var made := Button.new()
	made.name = name
	made.tooltip_text = name
	made.theme_changed.connect(func() -> void: made.icon = icon(icon_name))
	made.theme_type_variation = "FlatButton"
	made.pressed.connect(on_press)
	return made


## Gives a TrainingPlot or a NetworkView the editor's colours, whenever its theme is set.
static func tint(control: Control) -> void:
	var apply := func() -> void:
		control.set("background_color", color("dark_color_2"))
		control.set("text_color", color("font_color"))
	control.theme_changed.connect(apply)


## Such as "12,345".
static func grouped(count: int) -> String:
	var digits := str(count)
	for place in range(digits.length() - 3, 0, -3):
		digits = digits.insert(place, ",")
	return digits


## Such as "1 layer" or "1,200 layers".
static func counted(count: int, noun: String) -> String:
	return "%s %s%s" % [grouped(count), noun, "" if count == 1 else "s"]
