package strictjson

import (
	"math"
	"strings"
)

// A cursor splits JSON text into values without validating it. On malformed text
// it promises only to come to an end; encoding/json is the judge of syntax.
type cursor struct {
	rest string // a string, so that keys and numbers can be sliced out for free
}

// peek returns the first byte of the next token, or 0 at the end.
func (c *cursor) peek() byte {
	for i := range len(c.rest) {
		if b := c.rest[i]; b > ' ' {
			c.rest = c.rest[i:]
			return b
		}
	}
	c.stop()
	return 0
}

// stop drops the remaining text, which unwinds every loop that is reading it.
func (c *cursor) stop() { c.rest = "" }

func (c *cursor) accept(punctuation byte) bool {
	if c.peek() != punctuation {
		return false
	}
	c.rest = c.rest[1:]
	return true
}

// more reports whether an open container has an item after the count already
// read. If not, it consumes the closer.
func (c *cursor) more(count int, closer byte) bool {
	if c.accept(closer) {
		return false
	}
	if count > 0 && !c.accept(',') {
		c.stop()
	}
	return c.rest != ""
}

// key consumes a member's name and colon, and returns the name in its quotes.
func (c *cursor) key() string {
	if c.peek() == '"' {
		if literal := c.take(); c.accept(':') {
			return literal
		}
	}
	c.stop()
	return `""`
}

// take consumes the next value and returns its text.
func (c *cursor) take() string {
	var n int
	switch c.peek() {
	case '"':
		n = stringLength(c.rest)
	case '{', '[':
		n, _ = containerLength(c.rest, math.MaxInt)
	default:
		for n < len(c.rest) && isBare(c.rest[n]) {
			n++
		}
	}
	text := c.rest[:n]
	c.rest = c.rest[n:]
	return text
}

// nestsDeeperThan looks at the next value, and no further than it must.
func (c *cursor) nestsDeeperThan(limit int) bool {
	if first := c.peek(); first != '{' && first != '[' {
		return false
	}
	_, tooDeep := containerLength(c.rest, limit)
	return tooDeep
}

// isBare reports whether b can be part of a number, true, false or null.
func isBare(b byte) bool {
	return '0' <= b && b <= '9' || 'a' <= b && b <= 'z' || b == '-' || b == '+' || b == '.' || b == 'E'
}

// stringLength measures the string literal that text starts with.
func stringLength(text string) int {
	for end := 1; ; {
		n := strings.IndexByte(text[end:], '"')
		if n < 0 {
			return len(text)
		}
		end += n + 1
		backslashes := 0
		for text[end-2-backslashes] == '\\' {
			backslashes++
		}
		if backslashes%2 == 0 {
			return end
		}
	}
}

// containerLength measures the object or array that text starts with.
func containerLength(text string, maxDepth int) (n int, tooDeep bool) {
	depth := 0
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '"':
			i += stringLength(text[i:]) - 1
		case '{', '[':
			if depth++; depth > maxDepth {
				return i, true
			}
		case '}', ']':
			if depth--; depth == 0 {
				return i + 1, false
			}
		}
	}
	return len(text), false
}
