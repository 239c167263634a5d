extends RefCounted
## A class written in GDScript: a whole script or an inner class.

const Source := preload("../syntax/source.gd")
const Symbol := preload("symbol.gd")
const Syntax := preload("../syntax/syntax.gd")

var id: int
var source: Source
var node: Syntax
## The id of the class around an inner class, or -1.
var outer_id := -1
var members: Dictionary[String, Symbol] = {}
var extends_node: Syntax
## The type that it extends: see `types.gd`.
var base := ""


func type() -> String:
	return "@%d" % id


func statements() -> Array[Syntax]:
	return node.children[0].children
