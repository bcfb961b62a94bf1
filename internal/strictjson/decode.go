package strictjson

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
)

const (
	byteOrderMark = "\uFEFF"
	// decoderMaxDepth is the nesting past which encoding/json itself gives up.
	decoderMaxDepth = 10000
)

// Decode stores the JSON document data in the value that into points to, as
// [json.Unmarshal] does, unless the document has problems. Then it returns the
// first 100 of them, in document order, and leaves the value untouched. A
// document that is malformed, or has more than maxDepth levels of objects and
// arrays, has that as its only problem.
//
// The error is for the programmer's mistakes: into is not a non-nil pointer, its
// type has a part that JSON cannot fill, or maxDepth is not positive.
//
// A custom unmarshaler runs twice, first on a zero value, and must give the same
// answer both times. It decides for itself whether to accept null. The
// content of a ",string" field must itself be JSON, so "007" and "-Inf" are refused.
func Decode(data []byte, into any, maxDepth int) ([]Problem, error) {
	target := reflect.ValueOf(into)
	if target.Kind() != reflect.Pointer || target.IsNil() {
		return nil, fmt.Errorf("strictjson: need a non-nil pointer, got %T", into)
	}
	if maxDepth < 1 {
		return nil, fmt.Errorf("strictjson: need a positive depth limit, got %d", maxDepth)
	}
	root, err := shapeBehind(target.Type())
	if err != nil {
		return nil, err
	}

	data = bytes.TrimPrefix(data, []byte(byteOrderMark))
	start := cursor{rest: string(data)}
	if limit := min(maxDepth, decoderMaxDepth); start.nestsDeeperThan(limit) {
		return []Problem{{Code: codeTooDeep, Message: fmt.Sprintf("The JSON must not nest more than %d levels deep.", limit)}}, nil
	}

	c := checker{cursor: start}
	c.value(root, target.Elem())
	if len(c.problems) == 0 && c.err == nil {
		// Unmarshal checks the syntax before it writes anything, which saves a
		// good document from having it checked twice.
		if c.err = json.Unmarshal(data, into); c.err == nil {
			return nil, nil
		}
		c.err = fmt.Errorf("strictjson: %T refused a document that passed the checks: %w", into, c.err)
	}
	if message := describeSyntaxError(data); message != "" {
		return []Problem{{Code: codeSyntax, Message: message}}, nil
	}
	if c.err != nil {
		return nil, c.err
	}
	return c.problems, nil
}
