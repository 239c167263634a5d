extends "res://support/suite.gd"
## A game that uses all of G-Mind is migrated beside G-Mind's extension, and then played.

const Game := preload("res://support/gmind/game.gd")

const WHOSE_DENSE := """extends SceneTree
func _initialize():
	print("rival: ", ClassDB.class_has_method("Dense", "is_rival"))
	quit()
"""


func test_with_gmind_loaded_first() -> void:
	_check_migration([Game.GMIND_EXTENSION, Game.NOGGIN_EXTENSION])


func test_with_noggin_loaded_first() -> void:
	_check_migration([Game.NOGGIN_EXTENSION, Game.GMIND_EXTENSION])


func test_before_the_editor_has_seen_noggin() -> void:
	_check_migration([Game.GMIND_EXTENSION])


func _check_migration(load_order: Array) -> void:
	var game := Game.new(scratch_dir(), {"whose_dense.gd": WHOSE_DENSE})
	game.copy_in(Game.FIXTURES.path_join("game"))
	game.install_gmind_scripts()
	game.install_gmind_extension()
	game.load_extensions([Game.GMIND_EXTENSION])
	game.godot(["--import"])
	check('&"Tensor"' in game.read(".godot/global_script_class_cache.cfg"), "the import failed")
	game.install_noggin()
	game.load_extensions(load_order)
	var probe := game.play(["-s", "whose_dense.gd"])
	check("rival: %s" % (load_order[0] == Game.GMIND_EXTENSION) in probe.output, probe.output)

	var migration := game.cli(["migrate", "--json"], false)
	check_eq(migration.code, 0, migration.output)
	check_eq(JSON.parse_string(migration.output.split("\n")[-1]).left, [])

	var expected := "100 C is 212.00 F\n%d checks" % _check_count_of(game)
	check_eq(game.play(), {"code": 0, "output": expected})
	var migrated := game.snapshot()
	check_eq(game.cli(["migrate"]).code, 0)
	check_eq(game.snapshot(), migrated, "after a second run")


func _check_count_of(game: Game) -> int:
	var count := 0
	for file in DirAccess.get_files_at(game.root):
		count += game.read(file).count("Expect.equal(")
	return count
