extends "text_file.gd"
## A file with GDScript in it: a script, or a scene or resource with scripts built in.

const Source := preload("../syntax/source.gd")

const BUILT_IN_SCRIPT := r'(?ms)^script/source = ("(?:[^"\\]++|\\.)*+")'

var sources: Array[Source] = []

## Where each built-in script's quoted text starts and ends.
var _spans: Array[Vector2i] = []


func _init(plan: Plan, file_path: String) -> void:
	super(plan, file_path)
	if not is_intact:
		return
	if is_script():
		sources.append(Source.new(path, text))
		return
	var line_offset := 0
	var counted := 0
	for found in RegEx.create_from_string(BUILT_IN_SCRIPT).search_all(text):
		line_offset += text.substr(counted, found.get_start(1) - counted).count("\n")
		counted = found.get_start(1)
		var source := Source.new(path, str(str_to_var(found.get_string(1))))
		source.line_offset = line_offset
		sources.append(source)
		_spans.append(Vector2i(found.get_start(1), found.get_end(1)))


func is_script() -> bool:
	return path.get_extension().to_lower() == "gd"


## The file with its scripts' edits, or null if there are none.
func edited() -> Plan.Rewrite:
	var pieces := PackedStringArray()
	var changes: Array[Dictionary] = []
	var copied := 0
	for index in sources.size():
		var source := sources[index]
		var source_changes := source.changes()
		if source_changes.is_empty():
			continue
		changes.append_array(source_changes)
		if is_script():
			return rewrite(source.edited_text(), changes)
		pieces.append(text.substr(copied, _spans[index].x - copied))
		pieces.append('"%s"' % source.edited_text().replace("\\", "\\\\").replace('"', '\\"'))
		copied = _spans[index].y
	return rewrite("".join(pieces) + text.substr(copied), changes) if changes else null


## Where a line of the file is once the edits are made.
func moved_line(line: int) -> int:
	var moved := line
	for source in sources:
		for after_line in source.added_lines:
			if source.line_offset + after_line < line:
				moved += source.added_lines[after_line].size()
	return moved
