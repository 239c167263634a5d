extends RefCounted
## An `export_presets.cfg` with one preset, "Game", for this machine's system and processor.

const TEXT := """[preset.0]
name="Game"
platform="%s"
runnable=true
export_filter="%s"
export_files=PackedStringArray("res://main.tscn")
include_filter="%s"
exclude_filter=""
[preset.0.options]
binary_format/architecture="%s"
"""


## A mode that exports only what is selected has `main.tscn` selected.
static func text(mode := "all_resources", include := "") -> String:
	var platform := "Windows Desktop" if OS.get_name() == "Windows" else "Linux"
	return TEXT % [platform, mode, include, Engine.get_architecture_name()]
