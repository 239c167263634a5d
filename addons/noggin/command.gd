extends RefCounted
## What each command of `cli.gd` extends. `run` ends by setting either `result` or `failure`.

## What `--json` prints as the last line.
var result := {}
var failure := ""
## Whether the failure lies in the arguments.
var was_misused := false


## The arguments on the first line, then what the command does.
func help() -> String:
	return ""


## May await. `--help` and `--json` are not among the arguments.
func run(_arguments: PackedStringArray) -> void:
	pass


func show_progress(text: String) -> void:
	printerr(text)


func refuse_argument(argument: String) -> void:
	failure = "Unknown argument `%s`. See --help." % argument
	was_misused = true
