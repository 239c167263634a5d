extends RefCounted
## One script, in a file of its own or built into a scene: its syntax and the edits made to it.
## Edits keep every line where it is, except `add_lines`.

const Parser := preload("parser.gd")
const Syntax := preload("syntax.gd")
const Token := preload("token.gd")
const Tokenizer := preload("tokenizer.gd")

## The file that holds the script.
var path: String
var original: String
## How many lines of that file come before the script.
var line_offset := 0
var root: Syntax
## Every node, children before their parents.
var nodes: Array[Syntax]
var tokens: Array[Token]
## The first line that could not be parsed, or 0.
var error_line: int
## Lines to add, by the number of the line that they follow.
var added_lines: Dictionary[int, PackedStringArray] = {}

var _is_edited := false
var _words: Dictionary[String, bool] = {}


func _init(file_path: String, text: String) -> void:
	path = file_path
	original = text
	tokens = Tokenizer.new().tokenize(text)
	var parser := Parser.new(tokens)
	root = parser.parse()
	nodes = parser.nodes
	error_line = parser.error_line
	for token in tokens:
		if token.kind == Token.Kind.WORD:
			_words[token.text] = true


func has_word(word: String) -> bool:
	return word in _words


## A name like `wish` that the script does not use yet.
func fresh_name(wish: String) -> String:
	var name := wish
	var number := 1
	while name in _words:
		number += 1
		name = "%s_%d" % [wish, number]
	_words[name] = true
	return name


## The node's line in the file.
func line_of(node: Syntax) -> int:
	return line_offset + tokens[node.at].line


## The node's code on one line, without comments, with the edits made so far.
func code_of(node: Syntax) -> String:
	var code := ""
	for index in range(node.first, node.last + 1):
		var token := tokens[index]
		if index > node.first and not token.gap.is_empty():
			code += " "
		code += token.before + token.text + token.after
	return code


func replace_token(index: int, text: String) -> void:
	tokens[index].text = text
	_is_edited = true


## Replaces tokens, and the spaces between them. Comments and line breaks between them stay.
func replace_tokens(first: int, last: int, text: String) -> void:
	for index in range(first, last + 1):
		var token := tokens[index]
		token.before = ""
		token.text = ""
		token.after = ""
		if index > first:
			close_gap(index)
		# A backslash with nothing after it would pull the next statement up.
		if tokens[last + 1].starts_line and (index > first or text.is_empty()):
			token.gap = token.gap.replace("\\\n", "\n").replace("\\\r", "\r")
	replace_token(first, text)


func replace(node: Syntax, text: String) -> void:
	var spans_lines := tokens[node.first].line != tokens[node.last].line
	replace_tokens(node.first, node.last, text)
	# The node's own brackets are gone, and something has to hold its lines together.
	if spans_lines and not node.is_statement():
		surround(node, "(", ")")


func close_gap(index: int) -> void:
	if "\n" not in tokens[index].gap:
		tokens[index].gap = ""


func surround(node: Syntax, before: String, after: String) -> void:
	tokens[node.first].before = before + tokens[node.first].before
	append_to(node.last, after)


func append_to(index: int, text: String) -> void:
	tokens[index].after += text
	_is_edited = true


## Adds lines at the end of a class. Each tab in front of one stands for a level of indentation.
func add_lines(class_node: Syntax, lines: PackedStringArray) -> void:
	var body := class_node.children[0]
	var margin := _margin_of(body.first) if class_node != root else ""
	var level := _indentation_level()
	var last := tokens[body.last]
	var after_line := last.line + last.text.count("\n")
	var added: PackedStringArray = added_lines.get_or_add(after_line, PackedStringArray())
	for line in lines:
		added.append(margin + line.replace("\t", level) if line else "")
	_is_edited = true


func edited_text() -> String:
	var lines := _edited_lines()
	var line_break := "\r\n" if "\r\n" in original else "\n"
	for after_line in added_lines:
		var line := lines[after_line - 1]
		var added := line_break + line_break.join(added_lines[after_line])
		lines[after_line - 1] = (
			line.trim_suffix("\r") + added + ("\r" if line.ends_with("\r") else "")
		)
	return "\n".join(lines)


## The edits line by line, as `line` (in the file), `before` and `after`.
func changes() -> Array[Dictionary]:
	var found: Array[Dictionary] = []
	if not _is_edited:
		return found
	var old_lines := original.split("\n")
	var new_lines := _edited_lines()
	for index in old_lines.size():
		var line := line_offset + index + 1
		if old_lines[index] != new_lines[index]:
			var before := old_lines[index].trim_suffix("\r")
			found.append(
				{"line": line, "before": before, "after": new_lines[index].trim_suffix("\r")}
			)
		for added: String in added_lines.get(index + 1, []):
			found.append({"line": line, "before": null, "after": added})
	return found


func _edited_lines() -> PackedStringArray:
	var pieces := PackedStringArray()
	for token in tokens:
		pieces.append(token.gap + token.before + token.text + token.after)
	return "".join(pieces).split("\n")


func _margin_of(index: int) -> String:
	var gap := tokens[index].gap
	return gap.substr(gap.rfind("\n") + 1)


func _indentation_level() -> String:
	for index in tokens.size() - 1:
		if tokens[index].starts_line and tokens[index].indent > 0:
			return _margin_of(index)
	return "\t"
