extends RefCounted
## What a migration would do to a project. Making one changes nothing.


## A file's new content.
class Rewrite:
	var path: String
	var old_bytes: PackedByteArray
	var new_bytes: PackedByteArray
	## Each has `line`, `before` and `after`. One of the texts is null for an added or removed line.
	var changes: Array[Dictionary] = []


## The folder that `res://` stands for.
var root: String
var rewrites: Array[Rewrite] = []
## Godot's own lists in `.godot`, which would point to what has moved.
var cache_rewrites: Array[Rewrite] = []
## G-Mind's files, which go to the backup.
var moves := PackedStringArray()
var backup := ""
## What the user has to do by hand. Each has `file`, `line` and `message`.
var left: Array[Dictionary] = []
## What works, but gives other numbers or has another name. Like `left`.
var notes: Array[Dictionary] = []


func absolute(path: String) -> String:
	return root.path_join(path.trim_prefix("res://"))


func changes_files() -> bool:
	return not (rewrites.is_empty() and moves.is_empty())


func leave(file: String, line: int, message: String) -> void:
	left.append({"file": file, "line": line, "message": message})


func note(file: String, line: int, message: String) -> void:
	notes.append({"file": file, "line": line, "message": message})
