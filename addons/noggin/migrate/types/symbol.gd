extends RefCounted
## Something that a script declares and names.

enum Role { LOCAL, PARAMETER, LOOP_VARIABLE, FIELD, FUNCTION, CLASS }

const Self := preload("symbol.gd")

## Beyond this a symbol holds anything, and more types would only cost time.
const MAX_TYPES := 64

var name: String
var role: Role
## The type that was written down, without the type of its elements, or "".
var declared := ""
## What it holds or, for a function, returns: see `types.gd`.
var types := PackedStringArray()
## The statements to look at again when `types` grows.
var readers: Dictionary[int, bool] = {}
var parameters: Array[Self] = []
## The instance id of the node that declares it.
var declaration_id := 0
var has_accessors := false
var is_constant := false
## The value of a whole-number constant, or -1.
var number := -1
## The token index of the last assignment to it, and of the last edit of the array in it.
var last_assignment := -1
var last_edit := -1
## The native property that it is assigned to, which makes edits of a copy count, or "".
var stored_in := ""
## The name that it has to take, or "".
var new_name := ""


func _init(symbol_name: String, symbol_role: Role) -> void:
	name = symbol_name
	role = symbol_role


## Returns whether anything was new.
func learn(more: PackedStringArray) -> bool:
	var count := types.size()
	for type in more:
		if types.size() < MAX_TYPES and type not in types:
			types.append(type)
	return types.size() > count


func is_edited() -> bool:
	return last_edit >= 0
