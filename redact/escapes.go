package redact

import (
	"strconv"
	"strings"
	"sync"
	"unsafe"
)

// maxEncodings covers a URL in a parameter of a URL in a parameter.
const maxEncodings = 2

var unescapeBuffers = sync.Pool{New: func() any { return new([]byte) }}

// findEscapedSecrets runs the rules on s with its percent and backslash escapes
// decoded, so that no rule needs to know that "%3D" or "\u003d" is "=".
func findEscapedSecrets(s string, encodings int) []span {
	buffer := unescapeBuffers.Get().(*[]byte)
	decoded := (*buffer)[:0]
	for i := 0; i < len(s); {
		c, width := unescape(s, i)
		decoded = append(decoded, c)
		i += width
	}
	// Clean text must not allocate. Only offsets outlive this view of the buffer.
	spans := findSecrets(unsafe.String(unsafe.SliceData(decoded), len(decoded)), 0, encodings)
	if cap(decoded) <= maxValueBytes {
		*buffer = decoded
	}
	unescapeBuffers.Put(buffer)
	if len(spans) == 0 {
		return nil
	}

	offsets := make([]int, 0, len(s)+1)
	for i := 0; i < len(s); {
		offsets = append(offsets, i)
		_, width := unescape(s, i)
		i += width
	}
	offsets = append(offsets, len(s))
	for n, sp := range spans {
		spans[n] = span{offsets[sp.start], offsets[sp.end]}
	}
	return spans
}

// hidesSyntax reports whether an escape at i stands for a separator.
func hidesSyntax(s string, i int) bool {
	c, width := unescape(s, i)
	return width > 1 && !alnum.has(c) && !nonASCII.has(c)
}

// unescape returns the byte that the text at i stands for, and the text's length.
func unescape(s string, i int) (c byte, width int) {
	switch {
	case s[i] == '%':
		if c, ok := hexByte(s, i+1); ok {
			return c, len("%00")
		}
	case s[i] == '&' && strings.HasPrefix(s[i:], "&quot;"):
		return '"', len("&quot;")
	case s[i] != '\\':
	case strings.HasPrefix(s[i:], `\u00`):
		if c, ok := hexByte(s, i+len(`\u00`)); ok {
			return c, len(`\u0000`)
		}
	default:
		if n := strings.IndexByte("nrt/", byteAt(s, i+1)); n >= 0 {
			return "\n\r\t/"[n], len(`\n`)
		}
	}
	return s[i], 1
}

func hexByte(s string, i int) (byte, bool) {
	if !hexDigit.at(s, i) || !hexDigit.at(s, i+1) {
		return 0, false
	}
	n, err := strconv.ParseUint(s[i:i+2], 16, 8)
	return byte(n), err == nil
}
