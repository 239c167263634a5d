@tool
extends ConfirmationDialog
## Shows what a migration would do, carries it out when asked, and shows what is left.

const Plan := preload("plan.gd")
const Planner := preload("planner.gd")
const Report := preload("report.gd")
const Writer := preload("writer.gd")

# The dialog saves nothing itself: a scene saved while its scripts do not load can lose data.
const SAVE_ADVICE := "This works on the saved files, without any unsaved edits."
const RELOAD_ADVICE := "Now choose Project > Reload Current Project, to unload G-Mind."
const COLORS := {
	Report.Style.PLAIN: "font_color",
	Report.Style.HEADING: "accent_color",
	Report.Style.REMOVED: "error_color",
	Report.Style.ADDED: "success_color",
}

var _plan: Plan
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
	_show(Report.new(_plan, true), SAVE_ADVICE)
	ok_button_text = "Migrate"
	get_ok_button().disabled = not _plan.changes_files()
	EditorInterface.popup_dialog_centered_ratio(self, 0.7)


func _on_confirmed() -> void:
	var failure := Writer.new(_plan).apply()
	get_ok_button().hide()
	cancel_button_text = "Close"
	if failure:
		_summary.text = failure
	else:
		_show(Report.new(_plan, false), RELOAD_ADVICE)


func _show(report: Report, advice: String) -> void:
	var editor_theme := EditorInterface.get_editor_theme()
	_summary.text = report.summary() + "\n" + advice
	_details.add_theme_font_override("normal_font", editor_theme.get_font("source", "EditorFonts"))
	_details.clear()
	for line in report.lines:
		_details.push_color(editor_theme.get_color(COLORS[line[0]], "Editor"))
		_details.add_text(line[1] + "\n")
		_details.pop()
