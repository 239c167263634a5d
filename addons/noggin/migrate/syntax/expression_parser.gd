extends "token_reader.gd"
## Parses GDScript's expressions and types.

const PRECEDENCE := {
	"as": 1,
	"if": 2,
	"or": 3,
	"||": 3,
	"and": 4,
	"&&": 4,
	"in": 6,
	"not": 6,
	"==": 7,
	"!=": 7,
	"<": 7,
	">": 7,
	"<=": 7,
	">=": 7,
	"|": 8,
	"^": 9,
	"&": 10,
	"<<": 11,
	">>": 11,
	"+": 12,
	"-": 12,
	"*": 13,
	"/": 13,
	"%": 13,
	"**": 15,
	"is": 16,
}
const PREFIX_PRECEDENCE := {"not": 5, "!": 5, "-": 14, "+": 14, "~": 14, "await": 17}
const CLOSERS := [")", "]", "}", ","]

## Lambdas hold statements, so the statement parser supplies this.
var _read_lambda: Callable


func _expression(above := 0) -> Syntax:
	_descend()
	var left := _operand()
	# After a lambda's block, the next line belongs to the surrounding code.
	while left.kind != Kind.LAMBDA and _line_goes_on() and PRECEDENCE.get(_token.text, 0) > above:
		left = _infix(left)
	_depth -= 1
	return left


func _infix(left: Syntax) -> Syntax:
	var node := _begin(Kind.OPERATOR, left)
	_advance()
	match node.text:
		"as":
			node.kind = Kind.CAST
			node.hint = _type()
		"is":
			node.kind = Kind.TYPE_TEST
			if _accept("not"):
				node.text = "is not"
			node.hint = _type()
		"if":
			node.kind = Kind.TERNARY
			node.children.append(_expression(PRECEDENCE["if"]))
			_expect("else")
			node.children.append(_expression(PRECEDENCE["as"]))
		_:
			if node.text == "not":
				_expect("in")
			node.children.append(_expression(PRECEDENCE[node.text]))
	return _finish(node)


func _operand() -> Syntax:
	if _token.text in PREFIX_PRECEDENCE:
		var node := _begin(Kind.OPERATOR)
		_advance()
		node.children.append(_expression(PREFIX_PRECEDENCE[node.text]))
		return _finish(node)
	if _token.text == "func":
		return _read_lambda.call()
	var value := _primary()
	while _line_goes_on():
		match _token.text:
			".":
				value = _member(value)
			"(":
				value = _listed(_begin(Kind.CALL, value), ")")
			"[":
				value = _listed(_begin(Kind.INDEX, value), "]")
			_:
				break
	return value


func _primary() -> Syntax:
	var node := _begin(Kind.OTHER)
	match _token.text:
		"(":
			node.kind = Kind.GROUP
			return _listed(node, ")")
		"[":
			node.kind = Kind.ARRAY
			return _listed(node, "]")
		"{":
			node.kind = Kind.DICTIONARY
			_read_list(node, "}", _read_entry)
		"$", "%":
			node.kind = Kind.NODE_PATH
			_skip_node_path()
		"var":
			# Only in the pattern of a match.
			node.kind = Kind.VARIABLE
			_advance()
			_read_name(node)
		_:
			_read_single_token(node)
	return _finish(node)


func _read_single_token(node: Syntax) -> void:
	match _token.kind:
		Token.Kind.WORD:
			node.kind = Kind.NAME
		Token.Kind.NUMBER:
			node.kind = Kind.NUMBER
		Token.Kind.STRING:
			node.kind = Kind.STRING
			node.text = node.text.lstrip("r&^").lstrip("\"'").rstrip("\"'")
		_:
			if _token.text != "..":
				_complain()
	if _token.text not in CLOSERS:
		_advance()


func _member(receiver: Syntax) -> Syntax:
	var node := _begin(Kind.MEMBER, receiver)
	_advance()
	_read_name(node)
	return _finish(node)


func _listed(node: Syntax, closer: String) -> Syntax:
	var count_before := node.children.size()
	_read_list(node, closer, _read_element)
	if node.kind in [Kind.INDEX, Kind.GROUP] and node.children.size() == count_before:
		_complain()
		node.kind = Kind.OTHER
	return _finish(node)


func _read_element(list: Syntax) -> void:
	list.children.append(_expression())


func _read_entry(dictionary: Syntax) -> void:
	var key := _expression()
	dictionary.children.append(key)
	if _accept("="):
		key.kind = Kind.STRING
	elif not _accept(":"):
		# A pattern may give a key alone.
		dictionary.children.append(_finish(_begin(Kind.OTHER)))
		return
	dictionary.children.append(_expression())


func _skip_node_path() -> void:
	_accept_any(["$"])
	while true:
		_accept_any(["/", "%"])
		_advance()
		if not _sees("/"):
			return


func _accept_any(texts: Array[String]) -> void:
	while _token.text in texts:
		_advance()


func _type() -> Syntax:
	var name := _begin(Kind.NAME)
	_read_single_token(name)
	var type := _finish(name)
	while _sees("."):
		type = _member(type)
	if _sees("["):
		type = _listed(_begin(Kind.INDEX, type), "]")
	return type
