extends "expression_parser.gd"
## Parses a script. It reads on past what it does not understand and notes the first such line.

const ASSIGNMENTS := ["=", "+=", "-=", "*=", "/=", "%=", "**=", "&=", "|=", "^=", "<<=", ">>="]

var _open_lambdas := 0


## Returns the script as a CLASS.
func parse() -> Syntax:
	_read_lambda = _function.bind(Kind.LAMBDA)
	var root := _begin(Kind.CLASS)
	root.text = ""
	var body := _begin(Kind.BLOCK)
	while _token.kind != Token.Kind.END:
		_read_statement(body)
	root.children.append(_finish(body))
	return _finish(root)


## Reads a colon and the statements after it, on that line or indented below it.
func _block(read_statement: Callable = _read_statement) -> Syntax:
	_expect(":")
	var block := _begin(Kind.BLOCK)
	var is_inline := not _token.starts_line
	var indent := _token.indent
	if not is_inline and indent == 0:
		_complain()
		return _finish(block)
	while _token.kind != Token.Kind.END:
		if _token.starts_line and (is_inline or _token.indent < indent):
			break
		if _open_lambdas > 0 and _token.text in CLOSERS:
			break
		read_statement.call(block)
	return _finish(block)


func _read_statement(block: Syntax) -> void:
	var start := _at
	match _token.text:
		";", "static":
			_advance()
		"@":
			_skip_annotation()
		_:
			_descend()
			block.children.append(_statement())
			_depth -= 1
	if _at == start:
		_advance()


func _skip_annotation() -> void:
	_advance()
	_advance()
	if _sees("("):
		_read_list(_begin(Kind.OTHER), ")", func(_list: Syntax) -> void: _expression())


func _statement() -> Syntax:
	match _token.text:
		"func":
			return _function(Kind.FUNCTION)
		"var", "const":
			return _variable()
		"class", "class_name", "extends", "signal", "enum":
			return _class_member()
		"if", "elif", "else", "while", "for", "return", "break", "continue":
			return _control_flow()
		"match" when _next_text() not in [".", "="]:
			return _control_flow()
	return _expression_or_assignment()


func _expression_or_assignment() -> Syntax:
	var target := _expression()
	if not (_token.text in ASSIGNMENTS and _line_goes_on()):
		return target
	var node := _begin(Kind.ASSIGN, target)
	_advance()
	node.children.append(_expression())
	return _finish(node)


func _class_member() -> Syntax:
	var node := _begin(Kind.DECLARATION)
	var keyword := _token.text
	_advance()
	match keyword:
		"extends":
			node.kind = Kind.EXTENDS
			node.children.append(_type())
		"class_name":
			node.kind = Kind.CLASS_NAME
			_read_name(node)
		"class":
			node.kind = Kind.CLASS
			_read_name(node)
			var base: Syntax = _class_member() if _sees("extends") else null
			var body := _block()
			if base:
				body.children.push_front(base)
				base.parent_id = body.get_instance_id()
			node.children.append(body)
		"signal":
			_read_name(node)
			if _sees("("):
				_read_list(node, ")", _read_parameter)
		"enum":
			if _token.text != "{":
				_read_name(node)
			_read_list(node, "}", _read_parameter)
	return _finish(node)


func _control_flow() -> Syntax:
	var node := _begin(Kind.BRANCH)
	_advance()
	match node.text:
		"if", "elif", "while":
			node.kind = Kind.WHILE if node.text == "while" else Kind.IF
			node.children.append(_expression())
			node.children.append(_block())
		"else":
			node.children.append(_block())
		"for":
			node.kind = Kind.FOR
			_read_name(node)
			if _accept(":"):
				node.hint = _type()
			_expect("in")
			node.children.append(_expression())
			node.children.append(_block())
		"match":
			node.children.append(_expression())
			node.children.append(_block(_read_match_arm))
		"return":
			node.kind = Kind.RETURN
			if _line_goes_on() and _token.text != ";" and _token.text not in CLOSERS:
				node.children.append(_expression())
		_:
			node.kind = Kind.JUMP
	return _finish(node)


func _read_match_arm(arms: Syntax) -> void:
	if _token.text in ["@", "pass"]:
		_read_statement(arms)
		return
	var arm := _begin(Kind.BRANCH)
	arm.children.append(_expression())
	while _accept(",") or _accept("when"):
		arm.children.append(_expression())
	arm.children.append(_block())
	arms.children.append(_finish(arm))
	if _at == arm.first:
		_advance()


func _function(kind: Kind) -> Syntax:
	var node := _begin(kind)
	_advance()
	if _token.text != "(":
		_read_name(node)
	_read_list(node, ")", _read_parameter)
	if _accept("->"):
		node.hint = _type()
	var brackets_outside := _open_brackets
	var lambdas_outside := _open_lambdas
	_open_brackets = 0
	_open_lambdas += int(kind == Kind.LAMBDA)
	# An abstract function has no body.
	node.children.append(_block() if _token.text == ":" else _finish(_begin(Kind.BLOCK)))
	_open_brackets = brackets_outside
	_open_lambdas = lambdas_outside
	return _finish(node)


func _read_parameter(function: Syntax) -> void:
	var node := _begin(Kind.PARAMETER)
	_accept("...")
	_read_declaration(node)
	function.children.append(_finish(node))


func _variable() -> Syntax:
	var node := _begin(Kind.VARIABLE if _token.text == "var" else Kind.CONSTANT)
	_advance()
	_read_declaration(node)
	if _sees(":"):
		var accessors := _begin(Kind.LAMBDA)
		accessors.children.append(_block(_read_accessor))
		node.children.append(_finish(accessors))
	return _finish(node)


func _read_declaration(node: Syntax) -> void:
	_read_name(node)
	node.is_inferred = _accept(":=")
	if _sees(":") and not _accessors_follow():
		_advance()
		if _sees("="):
			node.is_inferred = true
		else:
			node.hint = _type()
	if _accept("=") or node.is_inferred:
		node.has_value = true
		node.children.append(_expression())


func _accessors_follow() -> bool:
	return _next_text() in ["get", "set"]


func _read_accessor(accessors: Syntax) -> void:
	var node := _begin(Kind.LAMBDA)
	_advance()
	if _accept("="):
		_advance()
		_accept(",")
		node.children.append(_finish(_begin(Kind.BLOCK)))
	else:
		if _sees("("):
			_read_list(node, ")", _read_parameter)
		node.children.append(_block())
	accessors.children.append(_finish(node))
