@tool
extends VBoxContainer
## One section of an outline: a card for each layer, and between them the shapes that flow.

const Card := preload("card.gd")
const Style := preload("../style.gd")

## More would make the inspector slow to open.
const MAX_CARDS := 100

var cards: Array[Card] = []

var _shapes: Array[Label] = []
var _rest := Style.label("", true)


func _init() -> void:
	add_theme_constant_override("separation", Style.scaled(2))
	_rest.horizontal_alignment = HORIZONTAL_ALIGNMENT_CENTER
	add_child(_rest)
	_add_shape()


## Such as "3 × 8 × 8".
static func written(shape: Array) -> String:
	var one := func(size: Variant) -> String: return "?" if str(size) == "-1" else str(size)
	return " × ".join(shape.map(one))


## Cards that are already there are kept, so that a field in one keeps the focus.
func show_section(section: Dictionary) -> void:
	var rows: Array = section.rows.slice(0, MAX_CARDS)
	while cards.size() > rows.size():
		for spare: Control in [cards.pop_back(), _shapes.pop_back()]:
			remove_child(spare)
			spare.queue_free()
	while cards.size() < rows.size():
		cards.append(Card.new())
		add_child(cards[-1])
		_add_shape()
	_show_shape(0, section.input, "input")
	for index in rows.size():
		var is_last: bool = index == section.rows.size() - 1
		cards[index].show_row(rows[index])
		_show_shape(index + 1, rows[index].output, "output" if is_last else "")
	_rest.visible = section.rows.size() > rows.size()
	_rest.text = "and %s more" % Style.grouped(section.rows.size() - rows.size())
	move_child(_rest, -1)


func _add_shape() -> void:
	_shapes.append(Style.filler("", true))
	_shapes[-1].horizontal_alignment = HORIZONTAL_ALIGNMENT_CENTER
	add_child(_shapes[-1])


func _show_shape(index: int, shape: PackedInt64Array, role: String) -> void:
	_shapes[index].visible = not shape.is_empty()
	_shapes[index].text = ("↓  %s  %s" % [written(Array(shape)), role]).strip_edges()
