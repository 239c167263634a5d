extends "../command.gd"
## Moves a project from G-Mind to Noggin.

const Planner := preload("../migrate/planner.gd")
const Report := preload("../migrate/report.gd")
const Writer := preload("../migrate/writer.gd")

const DRY_RUN_FLAG := "--dry-run"
const HELP := """[--dry-run] [--json]

Rewrites the project's scripts from G-Mind to Noggin and lists what is left to do by hand.
G-Mind's files and the originals of all edited files go to res://gmind_backup.

  --dry-run  Show the changes and make none.
  --json     Print the result as one last line."""


func help() -> String:
	return HELP


func run(arguments: PackedStringArray) -> void:
	for argument in arguments:
		if argument != DRY_RUN_FLAG:
			refuse_argument(argument)
			return
	var is_dry_run := DRY_RUN_FLAG in arguments
	var plan := Planner.new().plan(ProjectSettings.globalize_path("res://"), show_progress)
	if not is_dry_run:
		failure = Writer.new(plan).apply()
	if failure.is_empty():
		var report := Report.new(plan, is_dry_run)
		print(report.text())
		result = report.to_dictionary()
