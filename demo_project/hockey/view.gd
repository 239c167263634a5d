extends Control
## The rink, the score, and the places where each mallet has been.

signal clicked

const Game := preload("res://hockey/game.gd")
const Look := preload("res://shared/look.gd")
const Mallet := preload("res://hockey/mallet.gd")
const Puck := preload("res://hockey/puck.gd")

const MIDDLE := Vector2(450, 322)
const MOST_FOOTPRINTS := 300

## How much of the recording is done.
var progress := 0.0

var _game: Game
var _is_clone := false
var _goals := {-1: 0, 1: 0}
var _footprints: Dictionary[Mallet, PackedVector2Array] = {}
var _trail := PackedVector2Array()
var _news := 0.0


func watch(game: Game) -> void:
	_game = game
	_is_clone = false
	_goals = {-1: 0, 1: 0}
	_footprints.clear()
	_trail.clear()
	if game:
		_footprints[game.player] = PackedVector2Array()
		game.puck.scored.connect(_on_scored)


func meet_the_clone() -> void:
	_is_clone = true
	_goals = {-1: 0, 1: 0}
	_footprints[_game.opponent] = PackedVector2Array()
	_news = 3.0


## Returns where the mouse is on the rink.
func pointer() -> Vector2:
	return get_local_mouse_position() - MIDDLE


func _on_scored(side: int) -> void:
	_goals[side] += 1


func _gui_input(event: InputEvent) -> void:
	if event is InputEventMouseButton and event.is_pressed():
		clicked.emit()


func _physics_process(delta: float) -> void:
	_news -= delta
	queue_redraw()
	if _game:
		if not _trail.is_empty() and _trail[-1].distance_to(_game.puck.position) > 100.0:
			_trail.clear()
		_trail.append(_game.puck.position)
		_trail = _trail.slice(-16)
	if Engine.get_physics_frames() % 6 == 0:
		for mallet: Mallet in _footprints:
			_footprints[mallet].append(mallet.position)
			_footprints[mallet] = _footprints[mallet].slice(-MOST_FOOTPRINTS)


func _draw() -> void:
	var rival := Look.PINK if _is_clone else Look.MUTED
	Look.write(self, Vector2(240, 36), "You", 18, Look.TEAL)
	Look.write(self, Vector2(660, 36), "Your clone" if _is_clone else "A script", 18, rival)
	Look.write(self, Vector2(450, 36), "%d : %d" % [_goals[-1], _goals[1]], 32, Look.TEXT)
	draw_set_transform(MIDDLE)
	_draw_rink(rival)
	if not _game:
		draw_style_box(Look.box(Look.RAISED, 12), Rect2(-220, -50, 440, 100))
		Look.write(self, Vector2(0, -14), "Click to start", 26, Look.TEXT)
		Look.write(self, Vector2(0, 22), "The mouse moves your mallet in the left half")
		return
	for mallet: Mallet in _footprints:
		var color := Color(Look.TEAL if mallet == _game.player else rival, 0.3)
		for place: Vector2 in _footprints[mallet]:
			draw_rect(Rect2(place, Vector2.ZERO).grow(2.0), color)
	Look.trail(self, _trail, Color(Look.AMBER, 0.3), Puck.RADIUS * 1.6)
	Look.disc(self, _game.puck.position, Puck.RADIUS, Look.AMBER)
	Look.ring(self, _game.puck.position, Puck.RADIUS - 6.0, Look.AMBER.darkened(0.25))
	_draw_mallet(_game.player.position, Look.TEAL)
	_draw_mallet(_game.opponent.position, rival)
	if _is_clone and _news > 0.0:
		Look.write(self, Vector2(0, -170), "Meet your clone", 40, Color(Look.TEXT, minf(_news, 1)))


func _draw_rink(rival: Color) -> void:
	var rink := Rect2(-Puck.HALF_RINK, Puck.HALF_RINK * 2.0).grow(3.0)
	draw_style_box(Look.box(Look.NIGHT, 18), rink)
	draw_style_box(Look.outline(Look.LINE, 18), rink)
	draw_line(Vector2(0, rink.position.y + 2), Vector2(0, rink.end.y - 2), Look.RAISED, 2.0)
	Look.ring(self, Vector2.ZERO, 70.0, Look.RAISED)
	if progress > 0.0:
		draw_arc(Vector2.ZERO, 70.0, -PI / 2, TAU * progress - PI / 2, 64, Look.TEAL, 3.0, true)
	for side: int in [-1, 1]:
		var goal := Vector2(side * rink.end.x, 0)
		var top := -PI / 2
		draw_arc(goal, Puck.HALF_GOAL, top, top - side * PI, 48, Look.RAISED, 2.0, true)
		var mouth := Rect2(goal, Vector2.ZERO).grow_individual(4, Puck.HALF_GOAL, 4, Puck.HALF_GOAL)
		draw_style_box(Look.box(Look.TEAL if side < 0 else rival, 4), mouth)


func _draw_mallet(place: Vector2, color: Color) -> void:
	Look.disc(self, place, Mallet.RADIUS + 6.0, Color(color, 0.14))
	Look.disc(self, place, Mallet.RADIUS, color)
	Look.disc(self, place, Mallet.RADIUS - 7.0, color.darkened(0.4))
	Look.disc(self, place, Mallet.RADIUS - 16.0, color.lightened(0.2))
