package strictjson

import (
	"encoding/json"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// unquote returns the content of a string literal, or "" if it is malformed.
func unquote(literal string) string {
	if len(literal) >= 2 && !strings.Contains(literal, `\`) {
		return literal[1 : len(literal)-1]
	}
	var content string
	_ = json.Unmarshal([]byte(literal), &content) // the syntax is judged later
	return content
}

// isUnicode reports whether JSON text is free of what encoding/json would
// silently replace with U+FFFD: invalid UTF-8, and escapes of half a surrogate pair.
func isUnicode(text string) bool {
	if !utf8.ValidString(text) {
		return false
	}
	for {
		i := strings.IndexByte(text, '\\')
		if i < 0 || i == len(text)-1 {
			return true
		}
		text = text[i:]
		switch unit := escapedUnit(text); {
		case !utf16.IsSurrogate(unit):
			text = text[len(`\n`):]
		case utf16.DecodeRune(unit, escapedUnit(text[escapeLength:])) == utf8.RuneError:
			return false
		default:
			text = text[2*escapeLength:]
		}
	}
}

const escapeLength = len(`\uXXXX`)

// escapedUnit returns the UTF-16 code unit whose escape text starts with, or 0.
func escapedUnit(text string) rune {
	if len(text) < escapeLength || !strings.HasPrefix(text, `\u`) {
		return 0
	}
	unit, _ := strconv.ParseUint(text[len(`\u`):escapeLength], 16, 16) // 0 if malformed
	return rune(unit)
}

// isScalar reports whether text is one JSON scalar with no space around it.
func isScalar(text string) bool {
	c := cursor{rest: text}
	first := c.peek()
	return first != '{' && first != '[' && c.take() == text && json.Valid([]byte(text))
}

func startsNumber(b byte) bool { return b == '-' || '0' <= b && b <= '9' }
