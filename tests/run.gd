extends SceneTree
## Runs every `test_*` function of every `suites/**/test_*.gd`:
## `godot --headless --path tests -s run.gd -- [FILTER...] [--suites=DIR] [--timeout=SECONDS]`.
## A filter keeps the suites whose path contains it; `SUITE::TEST` also filters by test name.
## An export, which ignores `-s`, has the same runner as its main scene.


func _initialize() -> void:
	root.add_child(preload("res://support/runner.gd").new())
