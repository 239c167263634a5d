extends RefCounted
## Reads what a `.safetensors` file says of itself, without its tensors.

const MAX_BYTES := 100_000_000


## Noggin's description: `kind`, `structure` and so on. Empty for any other file.
static func description(path: String) -> Dictionary:
	var file := FileAccess.open(path, FileAccess.READ)
	if file == null or file.get_length() < 8:
		return {}
	var length := file.get_64()
	if length <= 0 or length > mini(file.get_length(), MAX_BYTES):
		return {}
	var metadata: Variant = _parsed(file.get_buffer(length).get_string_from_utf8()).get(
		"__metadata__"
	)
	return _parsed(str(metadata.get("noggin"))) if metadata is Dictionary else {}


static func is_checkpoint(path: String) -> bool:
	var found := description(path)
	return str(found.get("kind")) == "PolicyTrainer" and found.get("structure") is Dictionary


static func _parsed(text: String) -> Dictionary:
	var json := JSON.new()
	return json.data if json.parse(text) == OK and json.data is Dictionary else {}
