package strictjson

import (
	"encoding"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"
	"time"
)

const (
	notUnicodeMessage = "Must be valid UTF-8 text."
	refusedMessage    = "This value is not valid."
)

func (c *checker) number(s *shape, literal string) {
	switch s.form {
	case formInteger:
		if _, ok := parseInteger(s.typ, literal); ok {
			return
		}
		if strings.ContainsAny(literal, ".eE") {
			c.report(codeWrongType, "Must be an integer, with no fraction or exponent.")
		} else {
			c.report(codeOutOfRange, "Must be "+integerRange(s.typ)+".")
		}
	case formFloat:
		if overflowsFloat(s.typ, literal) {
			c.report(codeOutOfRange, "This number is too far from zero.")
		}
	}
}

// parseInteger returns the bits of the integer, and whether t can hold it.
func parseInteger(t reflect.Type, text string) (uint64, bool) {
	if isSigned(t.Kind()) {
		n, err := strconv.ParseInt(text, 10, t.Bits())
		return uint64(n), err == nil
	}
	n, err := strconv.ParseUint(text, 10, t.Bits())
	return n, err == nil
}

func integerRange(t reflect.Type) string {
	unused := 64 - t.Bits()
	if isSigned(t.Kind()) {
		return fmt.Sprintf("between %d and %d", int64(math.MinInt64)>>unused, int64(math.MaxInt64)>>unused)
	}
	return fmt.Sprintf("between 0 and %d", uint64(math.MaxUint64)>>unused)
}

func overflowsFloat(t reflect.Type, literal string) bool {
	const safeDigits = 38 // even a float32 holds any number this short
	if len(literal) <= safeDigits && !strings.Contains(literal, "e") && !strings.Contains(literal, "E") {
		return false
	}
	_, err := strconv.ParseFloat(literal, t.Bits())
	return err != nil
}

func (c *checker) text(s *shape, literal string) {
	if !isUnicode(literal) {
		c.report(codeInvalidValue, notUnicodeMessage)
		return
	}
	switch s.form {
	case formNumber:
		if content := unquote(literal); !isScalar(content) || !startsNumber(content[0]) {
			c.report(codeInvalidValue, "Must be a number.")
		}
	case formBytes:
		if _, err := base64.StdEncoding.DecodeString(unquote(literal)); err != nil {
			c.report(codeInvalidValue, "Must be valid base64.")
		}
	case formTime:
		if new(time.Time).UnmarshalJSON([]byte(literal)) != nil {
			c.report(codeInvalidValue, "Must be an RFC 3339 date and time.")
		}
	case formText:
		if _, ok := probe(s.typ, literal); !ok {
			c.report(codeInvalidValue, refusedMessage)
		}
	case formQuoted:
		c.quoted(s.elem, unquote(literal))
	}
}

// quoted checks the content of a ",string" field as a value in its own right.
func (c *checker) quoted(s *shape, content string) {
	if !isScalar(content) {
		c.report(codeInvalidValue, refusedMessage)
		return
	}
	outer := c.cursor
	c.cursor = cursor{rest: content}
	c.value(s, reflect.Value{})
	if len(c.problems) < maxProblems {
		c.cursor = outer
	}
}

func (c *checker) custom(s *shape, value string) {
	if !isUnicode(value) {
		c.report(codeInvalidValue, notUnicodeMessage)
	} else if _, ok := probe(s.typ, value); !ok {
		c.report(codeInvalidValue, refusedMessage)
	}
}

// probe offers a JSON value to the unmarshaler of a fresh t, and returns that t.
func probe(t reflect.Type, value string) (reflect.Value, bool) {
	fresh := reflect.New(t)
	if u, ok := reflect.TypeAssert[json.Unmarshaler](fresh); ok {
		data := []byte(value)
		// An Unmarshaler is entitled to well-formed input.
		return fresh.Elem(), json.Valid(data) && u.UnmarshalJSON(data) == nil
	}
	return fresh.Elem(), fresh.Interface().(encoding.TextUnmarshaler).UnmarshalText([]byte(unquote(value))) == nil
}
