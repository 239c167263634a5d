@tool
extends EditorPlugin
## Adds the migration to the Tools menu. The classes and the panels in `editor/` work without it.

const MIGRATE_ITEM := "Migrate from G-Mind..."


func _enter_tree() -> void:
	add_tool_menu_item(MIGRATE_ITEM, _open_migration)


func _exit_tree() -> void:
	remove_tool_menu_item(MIGRATE_ITEM)


func _open_migration() -> void:
	var folder: String = get_script().resource_path.get_base_dir()
	var dialog: Window = load(folder.path_join("migrate/dialog.gd")).new()
	dialog.show_dry_run()
