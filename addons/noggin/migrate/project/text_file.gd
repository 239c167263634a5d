extends RefCounted
## A text file of the project, as it was read.

const Plan := preload("../plan.gd")

var path: String
var bytes: PackedByteArray
var text: String
## False if the file cannot be read or is not UTF-8, so that writing `text` back would damage it.
var is_intact: bool

## A byte order mark, which decoding drops.
var _preamble: PackedByteArray


func _init(plan: Plan, file_path: String) -> void:
	path = file_path
	bytes = FileAccess.get_file_as_bytes(plan.absolute(path))
	var was_read := FileAccess.get_open_error() == OK
	text = bytes.get_string_from_utf8()
	var encoded := text.to_utf8_buffer()
	_preamble = bytes.slice(0, maxi(bytes.size() - encoded.size(), 0))
	is_intact = was_read and _preamble + encoded == bytes


func rewrite(new_text: String, changes: Array[Dictionary]) -> Plan.Rewrite:
	var result := Plan.Rewrite.new()
	result.path = path
	result.old_bytes = bytes
	result.new_bytes = _preamble + new_text.to_utf8_buffer()
	result.changes = changes
	return result
