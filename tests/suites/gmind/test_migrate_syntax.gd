extends "res://support/suite.gd"

const Source := preload("res://addons/noggin/migrate/syntax/source.gd")

const UNUSUAL := """@tool
@icon("res://a.svg") class_name A extends Node
signal hit(a: int, b)
enum {X, Y = 1 << 2,}
@export_range(0, 1e-3) var a := 1_000.5e+2; static var b: Dictionary[String, Array]
var c: int: set = _set_c, get = _get_c
var d:
	get: return 0xFE-1
@abstract func e(...rest: Array) -> void
class B: pass
func f(x = -.5, y: A.B = null):
	var 名前 = $"A/B".c % %D/E.f if x not in y else await $A/%B.g
	for i: int in 3: continue
	while not x is not A: break
	var h = [func(): return 1, func named(z):
		return z
	, ^"p", &'n', r"\\d"]
	x.match("*")
	match x:
		{"k": var v, ..}: pass
		-1, 2 when y:
			return
"""


func test_unusual_syntax_parses() -> void:
	var source := Source.new("res://a.gd", UNUSUAL)
	check_eq(source.error_line, 0)
	check_eq(source.edited_text(), UNUSUAL)


func test_every_script_of_the_addon_parses() -> void:
	_check_folder("res://addons/noggin")


func test_a_script_cut_off_anywhere_is_read_without_loss() -> void:
	for length in UNUSUAL.length():
		check_eq(Source.new("res://a.gd", UNUSUAL.left(length)).edited_text(), UNUSUAL.left(length))


func _check_folder(folder: String) -> void:
	for file in DirAccess.get_files_at(folder):
		if file.get_extension() == "gd":
			var text := FileAccess.get_file_as_string(folder.path_join(file))
			check_eq(Source.new(file, text).error_line, 0, file)
	for child in DirAccess.get_directories_at(folder):
		_check_folder(folder.path_join(child))
