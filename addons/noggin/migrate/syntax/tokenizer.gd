extends RefCounted
## Splits GDScript into tokens without losing a character.

const Token := preload("token.gd")

## Longest first, so that the first match is the right one.
const LONG_SIGNS := [
	"**=",
	"<<=",
	">>=",
	"...",
	"**",
	"<<",
	">>",
	"==",
	"!=",
	"<=",
	">=",
	"&&",
	"||",
	"+=",
	"-=",
	"*=",
	"/=",
	"%=",
	"&=",
	"|=",
	"^=",
	":=",
	"->",
	"..",
]
const STRING_PREFIXES := "r&^"
const TAB_WIDTH := 4

var _text := ""
var _at := 0
var _line := 1
var _indent := 0
var _starts_line := true


## The last token is always of the kind END and holds what follows the code.
func tokenize(text: String) -> Array[Token]:
	_text = text
	var tokens: Array[Token] = []
	while tokens.is_empty() or tokens[-1].kind != Token.Kind.END:
		var token := Token.new()
		var start := _at
		_skip_gap()
		token.gap = text.substr(start, _at - start)
		token.line = _line
		token.indent = _indent
		token.starts_line = _starts_line
		_starts_line = false
		start = _at
		token.kind = _skip_token()
		token.text = text.substr(start, _at - start)
		tokens.append(token)
	return tokens


func _peek(ahead := 0) -> String:
	return _text[_at + ahead] if _at + ahead < _text.length() else ""


func _skip_gap() -> void:
	var is_continued := false
	while true:
		var character := _peek()
		if character == " " or character == "\t":
			if _starts_line:
				_indent += 1 if character == " " else TAB_WIDTH
		elif character == "\n":
			_line += 1
			if not is_continued:
				_starts_line = true
				_indent = 0
		elif character == "#":
			var line_end := _text.find("\n", _at)
			_at = (line_end if line_end >= 0 else _text.length()) - 1
		elif character == "\\":
			is_continued = true
		elif character != "\r":
			return
		_at += 1


func _skip_token() -> Token.Kind:
	var character := _peek()
	if character.is_empty():
		return Token.Kind.END
	if character in STRING_PREFIXES and _is_quote(_peek(1)):
		_at += 1
		character = _peek()
	if _is_quote(character):
		_skip_string(character)
		return Token.Kind.STRING
	if _is_digit(character) or (character == "." and _is_digit(_peek(1))):
		_skip_number()
		return Token.Kind.NUMBER
	var start := _at
	_skip_word()
	if _at > start:
		return Token.Kind.WORD
	_skip_sign()
	return Token.Kind.SIGN


func _skip_string(quote: String) -> void:
	var start := _at
	var closer := quote.repeat(3) if _peek(1) == quote and _peek(2) == quote else quote
	_at += closer.length()
	while _at < _text.length():
		var character := _text[_at]
		if character == quote and _text.substr(_at, closer.length()) == closer:
			_at += closer.length()
			break
		_at += 2 if character == "\\" else 1
	_at = mini(_at, _text.length())
	_line += _text.substr(start, _at - start).count("\n")


func _skip_number() -> void:
	var is_hexadecimal := _peek(1) == "x"
	_skip_word()
	if _peek() == "." and _peek(1) != ".":
		_at += 1
		_skip_word()
	if not is_hexadecimal and _peek(-1) in ["e", "E"] and _peek() in ["+", "-"]:
		_at += 1
		_skip_word()


func _skip_word() -> void:
	while _at < _text.length():
		var code := _text.unicode_at(_at)
		var is_letter := (code >= 97 and code <= 122) or (code >= 65 and code <= 90) or code > 127
		if not (is_letter or code == 95 or (code >= 48 and code <= 57)):
			return
		_at += 1


func _skip_sign() -> void:
	if _peek(1) in "=*<>&|.":
		for length: int in [3, 2]:
			var candidate := _text.substr(_at, length)
			if candidate in LONG_SIGNS:
				_at += candidate.length()
				return
	_at += 1


static func _is_quote(character: String) -> bool:
	return character == '"' or character == "'"


static func _is_digit(character: String) -> bool:
	return character >= "0" and character <= "9"
