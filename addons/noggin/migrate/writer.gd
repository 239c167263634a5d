extends RefCounted
## Carries out a plan. The originals are safe in the backup before any file of the project changes,
## each file is swapped in one step, and a failure puts everything back.

const Plan := preload("plan.gd")

const DRAFT_SUFFIX := ".migrating"

var _plan: Plan
var _failure := ""
## The files of the project that have been replaced or removed so far.
var _touched := PackedStringArray()


func _init(plan: Plan) -> void:
	_plan = plan


## Returns what went wrong, or "".
func apply() -> String:
	if not _plan.changes_files():
		return ""
	if not (_is_up_to_date() and _back_up()):
		return _failure + " The project is unchanged."
	if not _change_project():
		var failure := _failure
		if _restore():
			return failure + " The project is unchanged."
		return "%s %s The originals are in %s." % [failure, _failure, _plan.backup]
	for cache in _plan.cache_rewrites:
		if not _write(cache.path, cache.new_bytes):
			return _failure + " The project is migrated; open it in the editor before running it."
	return ""


func _is_up_to_date() -> bool:
	for rewrite in _plan.rewrites:
		if FileAccess.get_file_as_bytes(_plan.absolute(rewrite.path)) != rewrite.old_bytes:
			_failure = "%s has changed since it was read. Migrate again." % rewrite.path
			return false
	return true


func _back_up() -> bool:
	if not _write(_plan.backup.path_join(".gdignore"), []):
		return false
	for rewrite in _plan.rewrites:
		if not _write(_in_backup(rewrite.path), rewrite.old_bytes):
			return false
	for path in _plan.moves:
		if not _copy(path, _in_backup(path)):
			return false
	return true


func _change_project() -> bool:
	for rewrite in _plan.rewrites:
		if not _write(rewrite.path, rewrite.new_bytes):
			return false
		_touched.append(rewrite.path)
	for path in _plan.moves:
		if not _succeeds(DirAccess.remove_absolute(_plan.absolute(path)), "move", path):
			return false
		_touched.append(path)
	return true


func _restore() -> bool:
	var is_restored := true
	for path in _touched:
		is_restored = _copy(_in_backup(path), path) and is_restored
	return is_restored


func _in_backup(path: String) -> String:
	return _plan.backup.path_join(path.trim_prefix("res://"))


func _copy(from: String, to: String) -> bool:
	var bytes := FileAccess.get_file_as_bytes(_plan.absolute(from))
	return _succeeds(FileAccess.get_open_error(), "read", from) and _write(to, bytes)


func _write(path: String, bytes: PackedByteArray) -> bool:
	var target := _plan.absolute(path)
	var draft := target + DRAFT_SUFFIX
	var error := DirAccess.make_dir_recursive_absolute(target.get_base_dir())
	if error == OK:
		error = _write_draft(draft, bytes)
	if error == OK and FileAccess.file_exists(target) and OS.get_name() != "Windows":
		FileAccess.set_unix_permissions(draft, FileAccess.get_unix_permissions(target))
	if error == OK:
		error = DirAccess.rename_absolute(draft, target)
	if error != OK and FileAccess.file_exists(draft):
		DirAccess.remove_absolute(draft)
	return _succeeds(error, "write", path)


func _succeeds(error: Error, action: String, path: String) -> bool:
	if error != OK:
		_failure = "Cannot %s %s: %s." % [action, path, error_string(error)]
	return error == OK


static func _write_draft(path: String, bytes: PackedByteArray) -> Error:
	var file := FileAccess.open(path, FileAccess.WRITE)
	if file == null:
		return FileAccess.get_open_error()
	file.store_buffer(bytes)
	file.close()
	# Closing reports no error, not even a full disk.
	return OK if FileAccess.get_file_as_bytes(path) == bytes else ERR_FILE_CANT_WRITE
