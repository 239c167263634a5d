extends RefCounted
## Describes a plan, before or after it is carried out.

enum Style { PLAIN, HEADING, REMOVED, ADDED }

const Plan := preload("plan.gd")

## The report for people. Each entry is a Style and a line of text.
var lines: Array[Array] = []

var _plan: Plan
var _is_dry_run: bool


func _init(plan: Plan, is_dry_run: bool) -> void:
	_plan = plan
	_is_dry_run = is_dry_run
	_add_findings("Left to do by hand", plan.left)
	_add_findings("Works differently now", plan.notes)
	_add_moves()
	_add_rewrites()


func text() -> String:
	var all := PackedStringArray()
	for line in lines:
		all.append(line[1])
	all.append(summary())
	return "\n".join(all)


func summary() -> String:
	var left := "%s to do by hand." % _count(_plan.left.size(), "thing")
	if not _plan.changes_files():
		return "Nothing to change. " + left
	var counts := [_count(_plan.rewrites.size(), "file"), _count(_plan.moves.size(), "file")]
	if _is_dry_run:
		return "Would change %s and move %s of G-Mind's. " % counts + left
	var originals := "The originals are in %s. " % _plan.backup
	return "Changed %s and moved %s of G-Mind's. " % counts + originals + left


## The report for programs.
func to_dictionary() -> Dictionary:
	return {
		"dry_run": _is_dry_run,
		"changed": _plan.rewrites.map(func(rewrite: Plan.Rewrite) -> String: return rewrite.path),
		"moved": _plan.moves,
		"backup": _plan.backup,
		"left": _plan.left,
		"notes": _plan.notes,
	}


func _add_section(heading: String, body: Array[Array]) -> void:
	if body:
		lines.append([Style.HEADING, heading + ":"])
		lines.append_array(body)
		lines.append([Style.PLAIN, ""])


func _add_findings(heading: String, findings: Array[Dictionary]) -> void:
	var body: Array[Array] = []
	for finding in findings:
		var place: String = finding.file + (":%d" % finding.line if finding.line > 0 else "")
		body.append([Style.PLAIN, "  %s: %s" % [place, finding.message]])
	_add_section(heading, body)


func _add_moves() -> void:
	var body: Array[Array] = []
	for path in _plan.moves:
		body.append([Style.PLAIN, "  " + path])
	_add_section(("To move to " if _is_dry_run else "Moved to ") + _plan.backup, body)


func _add_rewrites() -> void:
	var body: Array[Array] = []
	for rewrite in _plan.rewrites:
		body.append([Style.PLAIN, "  " + rewrite.path])
		for change: Dictionary in rewrite.changes if _is_dry_run else []:
			if change.before != null:
				body.append(
					[Style.REMOVED, "  %5d - %s" % [change.line, change.before.strip_edges()]]
				)
			if change.after != null:
				body.append([Style.ADDED, "  %5d + %s" % [change.line, change.after.strip_edges()]])
	_add_section("To change" if _is_dry_run else "Changed", body)


static func _count(number: int, noun: String) -> String:
	return "%d %s%s" % [number, noun, "" if number == 1 else "s"]
