@tool
extends EditorDebuggerPlugin
## Gives each debugger session a Noggin tab. The game's side is `src/debugger/`.

const Tab := preload("tab.gd")

const CAPTURE := "noggin"

var _tabs: Dictionary[int, Tab] = {}


func _has_capture(capture: String) -> bool:
	return capture == CAPTURE


func _capture(message: String, data: Array, session_id: int) -> bool:
	return _tabs[session_id].receive(message.trim_prefix(CAPTURE + ":"), data)


func _setup_session(session_id: int) -> void:
	var session := get_session(session_id)
	var tab := Tab.new()
	tab.commanded.connect(_send.bind(session_id))
	session.started.connect(tab.start_over)
	session.stopped.connect(tab.end_runs)
	session.add_session_tab(tab)
	_tabs[session_id] = tab


func _send(command: String, data: Array, session_id: int) -> void:
	get_session(session_id).send_message("%s:%s" % [CAPTURE, command], data)
