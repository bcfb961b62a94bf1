package redact

import (
	"fmt"
	"reflect"
)

// Error returns an error whose text is that of err, redacted, or nil if err is
// nil. errors.Is and errors.As still reach err's chain; what they find there is
// not redacted.
func Error(err error) error {
	if err == nil {
		return nil
	}
	return &redactedError{err}
}

type redactedError struct{ cause error }

func (e *redactedError) Error() string {
	text, _ := errorText(e.cause)
	return Text(text)
}

func (e *redactedError) Unwrap() error { return e.cause }

// Format stops %#v from printing the cause's fields.
func (e *redactedError) Format(f fmt.State, verb rune) { formatText(f, verb, e.Error()) }

// errorText is err.Error() for an error that may be broken, in which case ok is
// false and the text says so.
func errorText(err error) (text string, ok bool) {
	defer func() {
		if recover() != nil {
			text = panicNote(err)
		}
	}()
	return err.Error(), true
}

// panicNote stands in for a value whose method panicked. It leaves out the
// panic's own value, since printing that could panic again.
func panicNote(value any) string {
	if v := reflect.ValueOf(value); v.Kind() == reflect.Pointer && v.IsNil() {
		return "<nil>"
	}
	return fmt.Sprintf("[PANIC in a method of %T]", value)
}
