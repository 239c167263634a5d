extends RefCounted
## Finds what scenes and resources hold of G-Mind that no rewrite can repair.

const Api := preload("../gmind_api.gd")
const Plan := preload("../plan.gd")
const Program := preload("../types/program.gd")
const TextFile := preload("text_file.gd")

const NODE_ADVICE := (
	"A node carries a Sequential's script, but a Sequential is a Resource now."
	+ " Remove the script from the node and keep the network in a variable."
)
const BINARY_ADVICE := (
	"This binary file has a built-in script or one of G-Mind's, and cannot be checked."
	+ " If it uses G-Mind, save it as text (.tscn or .tres) and migrate again."
)
## The names of a binary resource's properties and dependencies come first.
const BINARY_HEAD_BYTES := 65536

var _plan: Plan
var _program: Program
var _dependency := RegEx.create_from_string(r"(?m)^\[ext_resource .*")
var _location := RegEx.create_from_string(r'\b(?:path|uid)="([^"]*)"')


func _init(program: Program, plan: Plan) -> void:
	_program = program
	_plan = plan


func check_text(file: TextFile) -> void:
	for dependency in _dependency.search_all(file.text):
		var native := ""
		var is_gminds := false
		for location in _location.search_all(dependency.get_string()):
			var type := _script_at(location.get_string(1), file.path)
			if type:
				native = _program.native_base(type)
				is_gminds = Api.is_replaced(type)
		if native == "Sequential" or is_gminds:
			var line := file.text.count("\n", 0, dependency.get_start() + 1) + 1
			var gone := "G-Mind's %s script is gone. Remove it from this file." % native
			_plan.leave(file.path, line, NODE_ADVICE if native == "Sequential" else gone)


func check_binary(path: String) -> void:
	var head := _binary_head(_plan.absolute(path)).hex_encode()
	for needle in _plan.moves + PackedStringArray(["script/source"]):
		if needle.to_utf8_buffer().hex_encode() in head:
			_plan.leave(path, 1, BINARY_ADVICE)
			return


func _script_at(location: String, from_file: String) -> String:
	if "://" not in location:
		location = from_file.get_base_dir().path_join(location).simplify_path()
	return _program.script_types.get(location, "")


static func _binary_head(path: String) -> PackedByteArray:
	var file := FileAccess.open(path, FileAccess.READ)
	if file == null:
		return []
	if file.get_buffer(4) != "RSCC".to_ascii_buffer():
		return file.get_buffer(BINARY_HEAD_BYTES)
	# Compressed: the mode, the block size, the total size, each block's size, then the blocks.
	var mode := file.get_32()
	var block_size := clampi(file.get_32(), 1, BINARY_HEAD_BYTES)
	@warning_ignore("integer_division")
	var block_count := file.get_32() / block_size + 1
	var sizes := file.get_buffer(mini(block_count * 4, file.get_length())).to_int32_array()
	var head := PackedByteArray()
	for size in sizes:
		if head.size() >= BINARY_HEAD_BYTES or size <= 0 or size > file.get_length():
			break
		head += file.get_buffer(size).decompress(block_size, mode)
	return head
