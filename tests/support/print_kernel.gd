extends SceneTree
## Tells `cargo xtask test` which kernel the library picks.


func _initialize() -> void:
	print(Noggin.kernel())
	quit()
