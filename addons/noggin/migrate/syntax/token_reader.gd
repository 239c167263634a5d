extends RefCounted
## A position in a list of tokens, and the nodes built up to there.

const Syntax := preload("syntax.gd")
const Token := preload("token.gd")
const Kind := Syntax.Kind  # gdlint: ignore=constant-name

## Expressions and blocks within each other. Far more would overflow GDScript's stack.
const MAX_DEPTH := 64
## The same for the tree, which a long sum or chain of calls makes high too.
const MAX_HEIGHT := 250

## Every node, children before their parents.
var nodes: Array[Syntax] = []
## The first line that made no sense, or 0.
var error_line := 0

var _tokens: Array[Token]
var _at := 0
var _token: Token
## Line breaks mean nothing inside brackets.
var _open_brackets := 0
var _depth := 0


func _init(tokens: Array[Token]) -> void:
	_tokens = tokens
	_token = tokens[0]


func _advance() -> void:
	if _token.kind != Token.Kind.END:
		_at += 1
		_token = _tokens[_at]


func _next_text() -> String:
	return _tokens[mini(_at + 1, _tokens.size() - 1)].text


func _line_goes_on() -> bool:
	return _token.kind != Token.Kind.END and (_open_brackets > 0 or not _token.starts_line)


func _sees(text: String) -> bool:
	return _token.text == text and _line_goes_on()


func _accept(text: String) -> bool:
	if not _sees(text):
		return false
	_advance()
	return true


func _expect(text: String) -> void:
	if not _accept(text):
		_complain()


func _complain() -> void:
	if error_line == 0:
		error_line = _token.line


## The caller lowers `_depth` again.
func _descend() -> void:
	_depth += 1
	if _depth > MAX_DEPTH:
		_give_up()


func _give_up() -> void:
	_complain()
	_at = _tokens.size() - 1
	_token = _tokens[_at]


## Starts a node at the current token or, given its first child, at that.
func _begin(kind: Kind, first_child: Syntax = null) -> Syntax:
	var node := Syntax.new()
	node.kind = kind
	node.first = _at
	node.at = _at
	node.text = _token.text
	if first_child:
		node.first = first_child.first
		node.children.append(first_child)
	return node


func _read_name(node: Syntax) -> void:
	node.at = _at
	node.text = _token.text
	if _token.kind == Token.Kind.WORD:
		_advance()
	else:
		_complain()


func _finish(node: Syntax) -> Syntax:
	node.last = maxi(_at - 1, node.first)
	for child in node.children:
		child.parent_id = node.get_instance_id()
		node.height = maxi(node.height, child.height + 1)
	if node.height > MAX_HEIGHT:
		_give_up()
	if node.hint:
		node.hint.parent_id = node.get_instance_id()
	nodes.append(node)
	return node


## Reads an opening bracket, items between commas, and `closer`. `read_item` takes the node.
func _read_list(node: Syntax, closer: String, read_item: Callable) -> void:
	_advance()
	_open_brackets += 1
	while _line_goes_on() and _token.text != closer:
		read_item.call(node)
		if not _accept(","):
			break
	_expect(closer)
	_open_brackets -= 1
