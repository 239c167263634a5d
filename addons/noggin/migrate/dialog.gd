@tool
extends ConfirmationDialog
## Shows what a migration would do, carries it out when asked, and shows what is left.

const Plan := preload("plan.gd")
const Planner := preload("planner.gd")
const Report := preload("report.gd")
const Writer := preload("writer.gd")

const COLORS := {
	Report.Style.PLAIN: "font_color",
	Report.Style.HEADING: "accent_color",
	Report.Style.REMOVED: "error_color",
	Report.Style.ADDED: "success_color",
}

var _plan: Plan
var _is_migrated := false
var _summary := Label.new()
var _details := RichTextLabel.new()


func _init() -> void:
	title = "Migrate from G-Mind"
	dialog_hide_on_ok = false
	_summary.autowrap_mode = TextServer.AUTOWRAP_WORD_SMART
	_summary.custom_minimum_size.x = 480
	_details.size_flags_vertical = Control.SIZE_EXPAND_FILL
	_details.selection_enabled = true
	_details.context_menu_enabled = true
	_details.focus_mode = Control.FOCUS_CLICK
	var column := VBoxContainer.new()
	column.add_child(_summary)
	column.add_child(_details)
	add_child(column)
	confirmed.connect(_on_confirmed)
	canceled.connect(queue_free)


func show_dry_run() -> void:
	_plan = Planner.new().plan(ProjectSettings.globalize_path("res://"))
	_show(Report.new(_plan, true), "")
	ok_button_text = "Migrate"
	get_ok_button().disabled = not _plan.changes_files()
	EditorInterface.popup_dialog_centered_ratio(self, 0.7)


func _on_confirmed() -> void:
	if _is_migrated:
		# Without saving: the open scripts and scenes are older than the files now.
		EditorInterface.restart_editor(false)
		return
	var failure := Writer.new(_plan).apply()
	cancel_button_text = "Close"
	if failure:
		_summary.text = failure
		get_ok_button().disabled = true
		return
	_is_migrated = true
	_show(Report.new(_plan, false), " Restart the editor to unload G-Mind.")
	ok_button_text = "Restart Editor"


func _show(report: Report, advice: String) -> void:
	var editor_theme := EditorInterface.get_editor_theme()
	_summary.text = report.summary() + advice
	_details.add_theme_font_override("normal_font", editor_theme.get_font("source", "EditorFonts"))
	_details.clear()
	for line in report.lines:
		_details.push_color(editor_theme.get_color(COLORS[line[0]], "Editor"))
		_details.add_text(line[1] + "\n")
		_details.pop()
