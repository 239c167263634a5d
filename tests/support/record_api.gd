extends SceneTree
## Adds today's API to the released one. Run it after adding to the API:
## godot --headless --path tests --script support/record_api.gd

const Api := preload("res://support/api.gd")
const RELEASED := "res://fixtures/released_api.txt"


func _initialize() -> void:
	var lines := {}
	for line in FileAccess.get_file_as_string(RELEASED).split("\n", false) + Api.listing():
		lines[line] = true
	lines.sort()
	FileAccess.open(RELEASED, FileAccess.WRITE).store_line("\n".join(lines.keys()))
	quit()
