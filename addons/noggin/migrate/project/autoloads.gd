extends RefCounted
## The autoloads in `project.godot`.

const Plan := preload("../plan.gd")
const Program := preload("../types/program.gd")
const Source := preload("../syntax/source.gd")
const Symbol := preload("../types/symbol.gd")
const Syntax := preload("../syntax/syntax.gd")
const TextFile := preload("text_file.gd")

var _plan: Plan
var _program: Program
var _file: TextFile
var _lines: PackedStringArray
## The index of each autoload's line, by name.
var _line_indices: Dictionary[String, int] = {}


## Adds the autoloads to the program's globals.
func _init(program: Program, plan: Plan) -> void:
	_program = program
	_plan = plan
	_file = TextFile.new(plan, "res://project.godot")
	_lines = _file.text.split("\n")
	var is_in_section := false
	for index in _lines.size():
		var line := _lines[index].strip_edges()
		if line.begins_with("["):
			is_in_section = line == "[autoload]"
		elif is_in_section and "=" in line and not line.begins_with(";"):
			var name := line.get_slice("=", 0).strip_edges()
			var type: String = program.script_types.get(line.get_slice('"', 1).trim_prefix("*"), "")
			if type and name not in program.globals:
				program.globals[name] = Symbol.new(name, Symbol.Role.FIELD)
				program.globals[name].learn([type])
				_line_indices[name] = index


## Removes G-Mind's `utils`, which never loaded, and reports networks that were autoloads.
func migrate(sources: Array[Source]) -> void:
	var removal: Array[Dictionary] = []
	for name in _line_indices:
		var symbol := _program.globals[name]
		var type := symbol.types[0]
		var line := _line_indices[name] + 1
		if _program.native_base(type) == "Sequential":
			var advice := "An autoload must be a Node, and a Sequential is a Resource now."
			_plan.leave(_file.path, line, advice + " Keep `%s` in a variable of a Node." % name)
		elif _is_dead_utils(type) and (_is_used(symbol, sources) or not _file.is_intact):
			var advice := "The autoload `%s` cannot load, because Utils is not a Node." % name
			_plan.leave(_file.path, line, advice + " Remove it and use `Utils.new()`.")
		elif _is_dead_utils(type):
			removal = [{"line": line, "before": _lines[line - 1].strip_edges(), "after": null}]
	if removal:
		_lines.remove_at(removal[0].line - 1)
		_plan.rewrites.append(_file.rewrite("\n".join(_lines), removal))


func _is_dead_utils(type: String) -> bool:
	var utils: Symbol = _program.globals.get("Utils")
	return (
		utils != null and "*" + type in utils.types and _program.native_base(type) == "RefCounted"
	)


static func _is_used(symbol: Symbol, sources: Array[Source]) -> bool:
	for source in sources:
		if source.has_word(symbol.name):
			if source.nodes.any(func(node: Syntax) -> bool: return node.symbol == symbol):
				return true
	return false
