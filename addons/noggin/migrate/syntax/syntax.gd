extends RefCounted
## A node of a script's syntax tree, with what the analysis learnt about it.

## The comment on a kind lists its children.
enum Kind {
	BLOCK,  ## statements
	CLASS,  ## body
	CLASS_NAME,
	EXTENDS,  ## base
	FUNCTION,  ## parameters..., body
	LAMBDA,  ## parameters..., body
	PARAMETER,  ## default?
	VARIABLE,  ## value?, accessors (LAMBDA)...
	CONSTANT,  ## value
	DECLARATION,  ## A signal or an enum.
	IF,  ## condition, body
	WHILE,  ## condition, body
	FOR,  ## iterable, body
	BRANCH,  ## A match, one of its arms or an else: expressions..., body
	RETURN,  ## value?
	JUMP,  ## A break or a continue.
	ASSIGN,  ## target, value
	NAME,
	MEMBER,  ## receiver
	INDEX,  ## container, index
	CALL,  ## callee, arguments...
	ARRAY,  ## elements
	DICTIONARY,  ## key, value, key, value...
	STRING,
	NUMBER,
	NODE_PATH,
	GROUP,  ## inner
	OPERATOR,  ## one or two operands
	TERNARY,  ## value, condition, other value
	CAST,  ## value
	TYPE_TEST,  ## value
	OTHER,
}

const Self := preload("syntax.gd")
const Symbol := preload("../types/symbol.gd")

var kind := Kind.OTHER
## The name, the operator, or a string's content.
var text := ""
## Token indices: the node's span, and its name, operator or opening bracket.
var first := 0
var last := 0
var at := 0
var children: Array[Self] = []
## The type that was written down: of a declaration, a result, a cast or a test.
var hint: Self
## Whether a declaration uses `:=`.
var is_inferred := false
## Whether the first child of a declaration is its value.
var has_value := false
## Held by id, because a cycle of references would leak.
var parent_id := 0
var parent: Self:
	get:
		return instance_from_id(parent_id)

## What the node declares or names. On a `return`, the function.
var symbol: Symbol
## The class whose code this is.
var class_id := 0
## Everything that the expression was seen to hold: see `types.gd`.
var types := PackedStringArray()
## The class that an `is` test around this name guarantees.
var tested_type := ""
## The longest way down from here, in nodes.
var height := 0


func is_member(name: String) -> bool:
	return kind == Kind.MEMBER and text == name


func is_name(name: String) -> bool:
	return kind == Kind.NAME and text == name


## The name of the function or method that a call goes to, or "" for any other node.
func called_name() -> String:
	return children[0].text if kind == Kind.CALL else ""


func arguments() -> Array[Self]:
	return children.slice(1)


## Whether the node is its parent's first child, and the parent of this kind.
func leads(parent_kind: Kind) -> bool:
	var above := parent
	if above == null or above.kind != parent_kind or above.children.is_empty():
		return false
	return above.children[0] == self


func is_statement() -> bool:
	return parent.kind == Kind.BLOCK


## The nearest ancestor of one of these kinds, or null.
func enclosing(kinds: Array[Kind]) -> Self:
	var above := parent
	while above != null and above.kind not in kinds:
		above = above.parent
	return above


## Whether evaluating the node twice could do something twice.
func has_calls() -> bool:
	return kind == Kind.CALL or children.any(func(child: Self) -> bool: return child.has_calls())
