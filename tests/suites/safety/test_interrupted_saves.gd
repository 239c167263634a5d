extends "res://support/suite.gd"
## A limit on the size of files stands in for a full disk or, unless it is ignored, for a kill.

const ChildGodot := preload("res://support/child_godot.gd")
const Savers := preload("res://support/savers.gd")

const ALSO_IN_EXPORT := true

const LIMIT := "ulimit -c 0; ulimit -f %d; export TMPDIR='%s'"
const LARGE := 200

var _folder: String


func test_a_full_disk_leaves_every_old_file_and_no_other():
	if _has_a_shell():
		# A small file fails only as it is closed.
		for blocks_and_width in [[32, LARGE], [0, 4]]:
			var before := _save_old_files(blocks_and_width[1])
			var shell := LIMIT % [blocks_and_width[0], scratch_dir()] + "; trap '' XFSZ"
			var child = ChildGodot.run_tests("saving::every", shell, [_folder, blocks_and_width[1]])
			check(child.is_clean, child.summary)
			check_eq(_hashes(true), before)


func test_an_end_in_mid_save_leaves_every_old_file():
	if _has_a_shell():
		var before := _save_old_files(LARGE)
		for file in Savers.FILES:
			var child = ChildGodot.run_tests(
				"saving::one", LIMIT % [32, scratch_dir()], [_folder, LARGE, file]
			)
			check("saving" in child.lines and "survived" not in child.lines, file)
		check_eq(_hashes(false), before)


func _has_a_shell() -> bool:
	if OS.get_name() == "Windows":
		skip("it needs ulimit")
	return OS.get_name() != "Windows"


func _save_old_files(next_width: int) -> Dictionary:
	_folder = scratch_dir()
	var savers := Savers.new()
	add_child(savers)
	Savers.write_source(4, _folder)
	savers.prepare(4, _folder)
	for file in Savers.FILES:
		check_eq(savers.save(_folder.path_join(file)), OK, file)
	Savers.write_source(next_width, _folder)
	return _hashes(true)


func _hashes(with_hidden: bool) -> Dictionary:
	var folder := DirAccess.open(_folder)
	folder.include_hidden = with_hidden
	var hashes := {}
	for file in folder.get_files():
		hashes[file] = FileAccess.get_md5(_folder.path_join(file))
	return hashes
