package strictjson

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"
)

// describeSyntaxError says why data is not one JSON value, or returns "" if it is.
func describeSyntaxError(data []byte) string {
	// Unlike Unmarshal, a Decoder tells apart the ways of being malformed.
	decoder := json.NewDecoder(bytes.NewReader(data))
	err := decoder.Decode(new(json.RawMessage))
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return "The JSON is malformed at " + position(data, int(syntax.Offset)-1) + "."
	}
	if errors.Is(err, io.EOF) {
		return "The body is empty."
	}
	if err != nil {
		return "The JSON ends too early, at " + position(data, len(data)) + "."
	}
	if extra := bytes.TrimLeft(data[decoder.InputOffset():], " \t\r\n"); len(extra) > 0 {
		return "Unexpected data follows the JSON at " + position(data, len(data)-len(extra)) + "."
	}
	return ""
}

// position counts as an editor does: from one, and in characters.
func position(data []byte, offset int) string {
	before := data[:max(offset, 0)]
	line := bytes.Count(before, []byte("\n")) + 1
	column := utf8.RuneCount(before[bytes.LastIndexByte(before, '\n')+1:]) + 1
	return fmt.Sprintf("line %d, column %d", line, column)
}
