package strictjson

import (
	"strconv"
	"strings"
	"unicode"
)

// A Problem is one fault in a document. All of it is safe to send to the client.
type Problem struct {
	// Path names the value at fault, as in items[2].quantity or tags["a b"]. It is
	// empty for the whole document. Long keys and paths are cut, and end in "…".
	Path string
	// Code is one of wrong_type, out_of_range, null, duplicate, wrong_length,
	// invalid_value, invalid_key, syntax and too_deep.
	Code string
	// Message is a short English sentence. It never holds a value, the name of a
	// Go type or the text of an error.
	Message string
}

const (
	codeWrongType    = "wrong_type"
	codeOutOfRange   = "out_of_range"
	codeNull         = "null"
	codeDuplicate    = "duplicate"
	codeWrongLength  = "wrong_length"
	codeInvalidValue = "invalid_value"
	codeInvalidKey   = "invalid_key"
	codeSyntax       = "syntax"
	codeTooDeep      = "too_deep"
)

// These keep a small document from provoking a large answer.
const (
	maxProblems  = 100
	maxKeyBytes  = 64
	maxPathBytes = 512
)

// A step leads into an array, by index, or into an object, by name.
type step struct {
	name  string
	index int // negative in an object
}

func member(name string) step { return step{name: name, index: -1} }

func formatPath(steps []step) string {
	var path strings.Builder
	for _, s := range steps {
		if path.Len() > maxPathBytes {
			break
		}
		switch name := shorten(s.name, maxKeyBytes); {
		case s.index >= 0:
			path.WriteString("[" + strconv.Itoa(s.index) + "]")
		case name == "" || strings.ContainsFunc(name, needsQuoting):
			path.WriteString("[" + strconv.Quote(name) + "]")
		case path.Len() > 0:
			path.WriteString("." + name)
		default:
			path.WriteString(name)
		}
	}
	return shorten(path.String(), maxPathBytes)
}

func needsQuoting(r rune) bool {
	return r != '_' && r != '-' && !unicode.IsLetter(r) && !unicode.IsDigit(r)
}

func shorten(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	return strings.ToValidUTF8(s[:limit], "") + "…"
}
