extends RefCounted
## A word, literal or sign of a script. Joining `gap`, `before`, `text` and `after` of every token
## gives the script back, with its edits.

enum Kind { WORD, NUMBER, STRING, SIGN, END }

var kind := Kind.END
## The spaces, line breaks and comments in front of the token.
var gap := ""
var before := ""
var text := ""
var after := ""
## Counted from 1.
var line := 1
## False after a backslash, which continues the line above.
var starts_line := false
## The width of the indentation of the token's line.
var indent := 0
