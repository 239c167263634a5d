extends Control
## What every demo is shown in: a heading, a stage, and a column of figures and buttons.
## The window's stretch mode scales it all, so a view draws at one size.

const Look := preload("res://shared/look.gd")

const STAGE_SIZE := Vector2(900, 600)

var stage := Control.new()

var _column := VBoxContainer.new()
var _figures := HBoxContainer.new()
var _caption := Look.label("", 14, Look.MUTED)


## Builds the page. `caption` says what is going on, and what to do.
func open(title: String, caption: String) -> void:
	theme = Look.theme()
	var heading := VBoxContainer.new()
	heading.add_theme_constant_override("separation", 0)
	heading.size_flags_horizontal = SIZE_EXPAND_FILL
	heading.add_child(Look.label(title, 26))
	heading.add_child(_caption)
	say(caption)
	var back := _button("Menu  (Esc)", _leave)
	back.size_flags_vertical = SIZE_SHRINK_CENTER
	back.size_flags_horizontal = SIZE_SHRINK_END
	back.custom_minimum_size.x = 120

	var backdrop := PanelContainer.new()
	backdrop.add_theme_stylebox_override("panel", Look.box(Look.PANEL, 12))
	backdrop.add_child(stage)
	stage.custom_minimum_size = STAGE_SIZE
	stage.clip_contents = true
	_column.custom_minimum_size.x = 330
	_column.add_child(_figures)

	var sheet := VBoxContainer.new()
	sheet.add_theme_constant_override("separation", 14)
	sheet.add_child(_row([heading, back]))
	sheet.add_child(_row([backdrop, _column]))
	var center := CenterContainer.new()
	center.set_anchors_preset(PRESET_FULL_RECT)
	center.add_child(sheet)
	add_child(center)


func say(caption: String) -> void:
	_caption.text = caption


## Puts a Control on the stage, at the stage's size.
func add_view(view: Control) -> void:
	view.size = STAGE_SIZE
	stage.add_child(view)


## Returns the label that shows the figure.
func add_figure(title: String) -> Label:
	var value := Look.label("–", 24, Look.TEAL)
	var lines := VBoxContainer.new()
	lines.add_theme_constant_override("separation", 0)
	for line: Label in [Look.label(title, 12, Look.MUTED), value]:
		line.clip_text = true
		lines.add_child(line)
	var card := PanelContainer.new()
	card.size_flags_horizontal = SIZE_EXPAND_FILL
	card.add_child(lines)
	_figures.add_child(card)
	return value


func add_plot(title: String) -> TrainingPlot:
	var plot := TrainingPlot.new()
	plot.title = title
	plot.colors = [Look.TEAL, Look.AMBER, Look.PINK]
	_add_panel(plot)
	return plot


func add_network() -> NetworkView:
	var view := NetworkView.new()
	view.max_neurons = 8
	view.positive_color = Look.TEAL
	view.negative_color = Look.PINK
	_add_panel(view)
	return view


## Adds buttons of which one is down, and calls `chosen` with its index: now, and at each change.
func add_choice(title: String, options: Array[String], first: int, chosen: Callable) -> void:
	var group := ButtonGroup.new()
	var heading := Look.label(title, 13, Look.MUTED)
	heading.custom_minimum_size.x = 70
	var row := _row([heading])
	for index: int in options.size():
		var button := _button(options[index], chosen.bind(index))
		button.toggle_mode = true
		button.button_group = group
		button.button_pressed = index == first
		row.add_child(button)
	_column.add_child(row)
	chosen.call(first)


func add_button(title: String, pressed: Callable) -> Button:
	var button := _button(title, pressed)
	_column.add_child(button)
	return button


func _unhandled_input(event: InputEvent) -> void:
	if event.is_action_pressed("ui_cancel"):
		_leave()


func _leave() -> void:
	get_tree().change_scene_to_file("res://menu/menu.tscn")


func _add_panel(panel: Control) -> void:
	panel.set("background_color", Look.PANEL)
	panel.set("text_color", Look.MUTED.lerp(Look.TEXT, 0.5))
	panel.size_flags_vertical = SIZE_EXPAND_FILL
	_column.add_child(panel)


func _button(title: String, pressed: Callable) -> Button:
	var button := Button.new()
	button.text = title
	button.size_flags_horizontal = SIZE_EXPAND_FILL
	button.mouse_default_cursor_shape = CURSOR_POINTING_HAND
	button.pressed.connect(pressed)
	return button


func _row(controls: Array[Control]) -> HBoxContainer:
	var row := HBoxContainer.new()
	for control: Control in controls:
		row.add_child(control)
	return row
