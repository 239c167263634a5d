extends Logger
## Collects the errors that any thread logs, so that tests can expect them or fail on them.


class Entry:
	var text: String
	var place: String
	var is_script_error: bool

	func _to_string() -> String:
		return "%s: %s (%s)" % ["script error" if is_script_error else "error", text, place]


var _entries := []
var _mutex := Mutex.new()


## Returns what was logged since the last call.
func take() -> Array:
	_mutex.lock()
	var taken := _entries
	_entries = []
	_mutex.unlock()
	return taken


func _log_error(_function, file, line, code, rationale, _notify, type, backtraces) -> void:
	if type == ERROR_TYPE_WARNING:
		return
	var entry := Entry.new()
	entry.text = ("%s %s" % [code, rationale]).strip_edges()
	entry.place = "%s:%d" % [file, line]
	entry.is_script_error = type == ERROR_TYPE_SCRIPT
	for backtrace in backtraces:
		if not entry.is_script_error and backtrace.get_frame_count() > 0:
			entry.place = "%s:%d" % [backtrace.get_frame_file(0), backtrace.get_frame_line(0)]
	_mutex.lock()
	_entries.append(entry)
	_mutex.unlock()
