extends SceneTree
## Noggin's command line:
## [codeblock lang=text]
## godot --headless --path GAME -s addons/noggin/cli.gd -- COMMAND
## [/codeblock]
## A command is a file in `commands/` that extends `command.gd`. Only the one asked for is loaded,
## because `migrate` has to run where Noggin's classes cannot be named.

const Command := preload("command.gd")

const INVOCATION := "godot --headless --path GAME -s addons/noggin/cli.gd --"
const HELP_FLAGS := ["--help", "-h"]
const JSON_FLAG := "--json"
const EXIT_FAILURE := 1
const EXIT_MISUSE := 2

var _wants_json := false


func _initialize() -> void:
	var arguments := Array(OS.get_cmdline_user_args())
	_wants_json = JSON_FLAG in arguments
	arguments = arguments.filter(func(argument: String) -> bool: return argument != JSON_FLAG)
	quit(await _dispatch(arguments))


func _dispatch(arguments: Array) -> int:
	if arguments.is_empty():
		return _fail("Name a command.\n" + _overview(), EXIT_MISUSE)
	var name: String = arguments.pop_front()
	if name in HELP_FLAGS:
		print(_overview())
		return OK
	if name not in _command_names():
		return _fail("There is no command `%s`.\n%s" % [name, _overview()], EXIT_MISUSE)
	var script: GDScript = load(_commands_folder().path_join(name + ".gd"))
	if script == null or not script.can_instantiate():
		return _fail("The command `%s` did not load." % name, EXIT_FAILURE)
	var command: Command = script.new()
	if HELP_FLAGS.any(arguments.has):
		print("Usage: %s %s %s" % [INVOCATION, name, command.help()])
		return OK
	return await _run(command, arguments)


func _run(command: Command, arguments: PackedStringArray) -> int:
	@warning_ignore("redundant_await")
	await command.run(arguments)
	if command.failure:
		return _fail(command.failure, EXIT_MISUSE if command.was_misused else EXIT_FAILURE)
	# A script error ends `run` without a word.
	if command.result.is_empty():
		return _fail("The command stopped before it had a result.", EXIT_FAILURE)
	if _wants_json:
		print(JSON.stringify(command.result))
	return OK


func _fail(message: String, exit_code: int) -> int:
	printerr(message)
	if _wants_json:
		print(JSON.stringify({"error": message}))
	return exit_code


func _overview() -> String:
	var lines := [
		"Usage: %s COMMAND [%s]" % [INVOCATION, JSON_FLAG],
		"Commands: %s" % ", ".join(_command_names()),
		"Each explains itself with --help.",
	]
	return "\n".join(lines)


func _commands_folder() -> String:
	return get_script().resource_path.get_base_dir().path_join("commands")


func _command_names() -> PackedStringArray:
	var names := PackedStringArray()
	for file in DirAccess.get_files_at(_commands_folder()):
		if file.get_extension() == "gd":
			names.append(file.get_basename())
	return names
