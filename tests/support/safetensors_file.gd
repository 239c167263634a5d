extends RefCounted
## Takes a .safetensors file apart without Noggin: a length, a JSON header, then the numbers.

var header_text: String
var data: PackedByteArray


func _init(path: String) -> void:
	var bytes := FileAccess.get_file_as_bytes(path)
	var data_start := 8 + bytes.decode_u64(0)
	header_text = bytes.slice(8, data_start).get_string_from_utf8()
	data = bytes.slice(data_start)


## Each key's dtype, shape and bytes.
func tensors() -> Dictionary:
	var header: Dictionary = JSON.parse_string(header_text)
	header.erase("__metadata__")
	for entry in header.values():
		entry.bytes = data.slice(entry.data_offsets[0], entry.data_offsets[1])
		entry.erase("data_offsets")
	return header


func to_bytes() -> PackedByteArray:
	var header := header_text.to_utf8_buffer()
	return PackedInt64Array([header.size()]).to_byte_array() + header + data
