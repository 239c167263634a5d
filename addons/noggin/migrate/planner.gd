extends RefCounted
## Reads a project that uses G-Mind and plans its move to Noggin.

const Api := preload("gmind_api.gd")
const Autoloads := preload("project/autoloads.gd")
const Caches := preload("project/caches.gd")
const FileList := preload("project/file_list.gd")
const Inference := preload("types/inference.gd")
const Plan := preload("plan.gd")
const Program := preload("types/program.gd")
const Rule := preload("rules/rule.gd")
const SceneCheck := preload("project/scene_check.gd")
const ScriptFile := preload("project/script_file.gd")
const Source := preload("syntax/source.gd")
const Syntax := preload("syntax/syntax.gd")

## In the order in which they see a node.
const RULES: Array[GDScript] = [
	preload("rules/shared_arrays.gd"),
	preload("rules/missing_members.gd"),
	preload("rules/script_paths.gd"),
	preload("rules/renames.gd"),
	preload("rules/constructors.gd"),
	preload("rules/property_reads.gd"),
	preload("rules/property_edits.gd"),
	preload("rules/untyped_results.gd"),
	preload("rules/node_uses.gd"),
	preload("rules/graph_reuse.gd"),
	preload("rules/training.gd"),
]
const BACKUP := "res://gmind_backup"

var _plan := Plan.new()
var _program := Program.new()
var _files: Dictionary[String, ScriptFile] = {}
var _sources: Array[Source] = []
var _binary_files := PackedStringArray()


## `root` is the project's folder. `show_progress` takes a line of text.
func plan(root: String, show_progress := func(_text: String) -> void: pass) -> Plan:
	_plan.root = root
	var list := FileList.new(root)
	show_progress.call("Reading %d files" % list.files.size())
	for folder in list.skipped_folders:
		_plan.note(folder, 0, "This folder was skipped, because it is a link or cannot be read.")
	for path in list.files:
		_read(path)
	show_progress.call("Following types through %d scripts" % _sources.size())
	var autoloads := Autoloads.new(_program, _plan)
	_program.link()
	Inference.new(_program).run()
	_apply_rules()
	_check_scenes()
	autoloads.migrate(_sources)
	_collect_rewrites()
	if _plan.changes_files():
		Caches.migrate(_program, _plan)
		_plan.backup = _unused_backup_folder()
	_place_findings(_plan.left)
	_place_findings(_plan.notes)
	return _plan


func _read(path: String) -> void:
	match path.get_extension().to_lower():
		"gdextension" when Api.is_gmind_name(path.get_file().get_basename()):
			_move(path)
		"scn", "res":
			_binary_files.append(path)
		"gd", "tscn", "tres":
			_add(ScriptFile.new(_plan, path))


func _add(file: ScriptFile) -> void:
	if not file.is_intact:
		_plan.leave(
			file.path, 0, "This file cannot be read as UTF-8. Save it so, and migrate again."
		)
		return
	var type := _replaced_class(file.sources[0]) if file.is_script() else ""
	if type:
		_move(file.path)
	else:
		_files[file.path] = file
		_sources.append_array(file.sources)
		for source in file.sources:
			type = _program.add(source)
	if file.is_script():
		_program.script_types[file.path] = type
		var uid_file := _plan.absolute(file.path + ".uid")
		if FileAccess.file_exists(uid_file):
			_program.script_types[FileAccess.get_file_as_string(uid_file).strip_edges()] = type


## The class that a script of G-Mind's declares, if a native one replaces it, or "".
func _replaced_class(source: Source) -> String:
	var name := ""
	var members := PackedStringArray()
	for statement in source.root.children[0].children:
		if statement.kind == Syntax.Kind.CLASS_NAME:
			name = statement.text
		elif statement.kind in Program.DECLARATIONS:
			members.append(statement.text)
	var is_in_gmind_folder := Array(source.path.split("/")).any(Api.is_gmind_name)
	if name not in Api.TELLTALES or not (is_in_gmind_folder or Api.TELLTALES[name] in members):
		return ""
	_program.replaced_members[name] = members
	return name


func _move(path: String) -> void:
	_plan.moves.append(path)
	if FileAccess.file_exists(_plan.absolute(path + ".uid")):
		_plan.moves.append(path + ".uid")


func _apply_rules() -> void:
	# A script that was not understood must not be edited.
	var understood: Array[Source] = []
	for source in _sources:
		if source.error_line == 0:
			understood.append(source)
		elif Api.MEMBERS.keys().any(source.has_word):
			var message := "This line does not parse, so the script is unchanged. Fix it and migrate again."
			_plan.leave(source.path, source.line_offset + source.error_line, message)
	var rules: Array[Rule] = []
	for script in RULES:
		rules.append(script.new(_program, _plan))
		rules[-1].prepare(understood)
	for source in understood:
		for rule in rules:
			rule.source = source
		for node in source.nodes:
			# The arguments of annotations belong to no statement.
			if node.parent_id != 0:
				for rule in rules:
					rule.visit(node)


func _check_scenes() -> void:
	var check := SceneCheck.new(_program, _plan)
	for path in _binary_files:
		check.check_binary(path)
	for file: ScriptFile in _files.values():
		if not file.is_script():
			check.check_text(file)
	for script_class in _program.classes:
		var source := script_class.source
		var is_on_a_node := script_class.outer_id < 0 and not _files[source.path].is_script()
		if is_on_a_node and _program.native_base(script_class.base) == "Sequential":
			_plan.leave(
				source.path, source.line_of(script_class.extends_node), SceneCheck.NODE_ADVICE
			)


func _collect_rewrites() -> void:
	for file: ScriptFile in _files.values():
		var rewrite := file.edited()
		if rewrite:
			_plan.rewrites.append(rewrite)


func _unused_backup_folder() -> String:
	var folder := BACKUP
	var number := 1
	while DirAccess.dir_exists_absolute(_plan.absolute(folder)):
		number += 1
		folder = "%s_%d" % [BACKUP, number]
	return folder


## Sorts findings, and gives each the line that it will be on after the migration.
func _place_findings(findings: Array[Dictionary]) -> void:
	var distinct: Dictionary[String, Dictionary] = {}
	for finding in findings:
		if finding.file in _files:
			finding.line = _files[finding.file].moved_line(finding.line)
		distinct["%s:%09d:%s" % [finding.file, finding.line, finding.message]] = finding
	distinct.sort()
	findings.assign(distinct.values())
