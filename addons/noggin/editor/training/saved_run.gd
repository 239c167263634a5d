@tool
extends RefCounted
## One run of the Train panel: a folder, and the Godot that trains into it.

const Report := preload("../../cli/run_report.gd")
const Style := preload("../style.gd")

const FOLDER := "res://training_runs"
const SETTINGS := "run.cfg"
const POLICY := "policy.safetensors"
const CHECKPOINT := "policy.checkpoint.safetensors"
const LOG := "godot.log"
## A run that another session of the editor started has ended if it is silent for this long.
const SILENCE_SECONDS := 60
## At one time.
const MOST_BYTES_READ := 1 << 24
## Of the log's start, which has the first error.
const LOG_BYTES_READ := 1 << 16
## An error's line, and the first of the game's own scripts in the indented lines after it.
const ERROR := r"(?m)^(.*ERROR: .*)\n(?:(?:\h.*\n)*?\h.*\((res://(?!addons/noggin).*:\d+)\))?"

var name: String
var scene := ""
## The values of `train`'s flags, by flag.
var flags := {}
## The metrics of updates, as far as they have been read.
var rows: Array[Dictionary] = []
## See `cli/run_report.gd`.
var status := {}
## The first error in the game's log.
var first_error := ""

var _process_id := 0
var _bytes_read := 0
## When this editor asked it to stop.
var _stop_msec := -1


func _init(folder_name: String) -> void:
	name = folder_name
	var settings := ConfigFile.new()
	if FileAccess.file_exists(path_of(SETTINGS)) and settings.load(path_of(SETTINGS)) == OK:
		scene = str(settings.get_value("run", "scene", ""))
		var saved: Variant = settings.get_value("run", "flags", {})
		flags = saved if saved is Dictionary else {}
	read_status()


## From the oldest.
static func names() -> Array[String]:
	var found: Array[String] = []
	if DirAccess.dir_exists_absolute(FOLDER):
		for folder in DirAccess.get_directories_at(FOLDER):
			if FileAccess.file_exists(FOLDER.path_join(folder).path_join(SETTINGS)):
				found.append(folder)
	found.sort_custom(func(a: String, b: String) -> bool: return a.naturalcasecmp_to(b) < 0)
	return found


## Such as "3_level", after "2_maze".
static func next_name(scene_path: String) -> String:
	var number := 1
	for known in names():
		number = maxi(number, known.get_slice("_", 0).to_int() + 1)
	return "%d_%s" % [number, scene_path.get_file().get_basename().validate_filename()]


func path_of(file: String) -> String:
	return FOLDER.path_join(name).path_join(file)


func has_policy() -> bool:
	return FileAccess.file_exists(path_of(POLICY))


func has_checkpoint() -> bool:
	return FileAccess.file_exists(path_of(CHECKPOINT))


func steps() -> int:
	return int(status.get("steps", 0))


func is_running() -> bool:
	return status.get("state") in ["starting", "running"]


## Goes on from its checkpoint, if it has one.
func start() -> void:
	status = {state = "starting", steps = steps(), total_steps = flags["--steps"]}
	first_error = ""
	_stop_msec = -1
	if not _prepare_folder():
		status = {state = "failed", message = "Cannot write to %s." % path_of("")}
		return
	var arguments := ["train", scene, "--out", path_of(POLICY)]
	arguments += ["--report", path_of(""), "--log", path_of("")]
	for flag: String in flags:
		arguments += [flag, str(flags[flag])]
	if has_checkpoint():
		arguments += ["--resume", path_of(CHECKPOINT)]
	var log_file := ProjectSettings.globalize_path(path_of(LOG))
	_process_id = _launch(["--headless", "--log-file", log_file], arguments)
	if _process_id <= 0:
		status = {state = "failed", message = "Godot could not be started."}


## The run saves, and then ends.
func stop() -> void:
	FileAccess.open(path_of(Report.STOP), FileAccess.WRITE)
	_stop_msec = Time.get_ticks_msec()


## For how long it has been asked to stop; -1 if it has not.
func seconds_stopping() -> float:
	return (Time.get_ticks_msec() - _stop_msec) / 1000.0 if _stop_msec >= 0 else -1.0


## Whether this session of the editor started the process that is running.
func is_own() -> bool:
	return _process_id > 0


## For a game that hangs. The files stay as they were last saved.
func kill() -> void:
	OS.kill(_process_id)
	_process_id = 0
	status.state = "stopped"
	FileAccess.open(path_of(Report.STATUS), FileAccess.WRITE).store_string(JSON.stringify(status))


## Returns the id of the process, which has a window.
func watch(engine_flags: Array) -> int:
	return _launch(engine_flags, ["watch", scene, "--policy", path_of(POLICY)])


func read_status() -> void:
	# Asked first, so that the file has the last word of a process that has ended.
	var is_alive := is_own() and OS.is_process_running(_process_id)
	var path := path_of(Report.STATUS)
	var parser := JSON.new()
	if parser.parse(_read(Report.STATUS).get_string_from_utf8()) == OK:
		status = parser.data if parser.data is Dictionary else {}
	if not is_own() and FileAccess.file_exists(path):
		var silence := Time.get_unix_time_from_system() - FileAccess.get_modified_time(path)
		is_alive = silence < SILENCE_SECONDS
	elif is_alive and not is_running():
		# It is on its way out, and still has its log open.
		status.state = "running"
	first_error = first_error if first_error else _first_error()
	if not is_alive:
		_process_id = 0
		if is_running() or status.is_empty():
			status.merge({state = "failed", message = "Godot ended without a result."}, true)


## Adds the lines that are new and whole.
func read_rows() -> void:
	var bytes := _read(Report.ROWS, _bytes_read)
	var whole := bytes.slice(0, bytes.rfind(10) + 1)
	_bytes_read += whole.size()
	var parser := JSON.new()
	for line in whole.get_string_from_utf8().split("\n", false):
		if parser.parse(line) == OK and parser.data is Dictionary and "steps" in parser.data:
			rows.append(parser.data)


## Such as "40,960 of 100,000 steps, 9,100 a second".
func progress() -> String:
	var total := Style.counted(int(status.get("total_steps", 0)), "step")
	var text := "%s of %s" % [Style.grouped(steps()), total]
	if not is_running():
		return "%s, %s" % [text, status.get("state")]
	if _stop_msec >= 0:
		return text + ", saving"
	var rate: float = rows[-1].get("steps_per_second", 0.0) if rows else 0.0
	if rate < 1.0 or status.state == "starting":
		return text + ", starting"
	var left := ceili(maxf(0.0, status.total_steps - steps()) / rate)
	@warning_ignore("integer_division")
	var clock := "%d:%02d:%02d" % [left / 3600, left / 60 % 60, left % 60]
	return "%s, %s a second, %s left" % [text, Style.grouped(roundi(rate)), clock]


## What went wrong, if anything.
func problem() -> String:
	var message: String = status.get("message", "") if status.get("state") == "failed" else ""
	if first_error.is_empty() or first_error.get_slice("\n", 0).get_slice("ERROR: ", 1) in message:
		return message
	return ("%s\nThe first error in %s is %s" % [message, path_of(LOG), first_error]).strip_edges()


func _read(file: String, start := 0, most := MOST_BYTES_READ) -> PackedByteArray:
	return NogginCommandLine.read_beside_writer(path_of(file), start, most)


func _prepare_folder() -> bool:
	DirAccess.make_dir_recursive_absolute(path_of(""))
	# Godot neither imports nor exports what is under this file.
	FileAccess.open(FOLDER.path_join(".gdignore"), FileAccess.WRITE)
	for stale: String in [Report.STOP, Report.STATUS, LOG]:
		DirAccess.remove_absolute(path_of(stale))
	if not has_checkpoint():
		DirAccess.remove_absolute(path_of(Report.ROWS))
		rows.clear()
		_bytes_read = 0
	var settings := ConfigFile.new()
	settings.set_value("run", "scene", scene)
	settings.set_value("run", "flags", flags)
	return settings.save(path_of(SETTINGS)) == OK


func _launch(engine_flags: Array, arguments: Array) -> int:
	var cli: String = get_script().resource_path.path_join("../../../cli.gd").simplify_path()
	var project := ["--path", ProjectSettings.globalize_path("res://"), "-s", cli, "--"]
	return OS.create_process(OS.get_executable_path(), engine_flags + project + arguments)


## With the line of the game's script that it came from, if the log has that.
func _first_error() -> String:
	var text := _read(LOG, 0, LOG_BYTES_READ).get_string_from_utf8()
	var found := RegEx.create_from_string(ERROR).search(text.replace("\r", ""))
	return "\n".join(found.strings.slice(1)).strip_edges() if found else ""
