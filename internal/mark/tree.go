package mark

import (
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"strings"
)

// MaxVisits bounds every walk over an error's chain or tree, which may be
// cyclic.
const MaxVisits = 1000

// Causes returns what err wraps: one cause, or several. Besides Unwrap, it
// knows the methods of the multi-error types that are older than errors.Join.
//
//nolint:errorlint // one step of a walk
func Causes(err error) (one error, several []error) { //nolint:revive,staticcheck // neither result reports a failure
	switch e := err.(type) {
	case interface{ Unwrap() []error }:
		return nil, e.Unwrap()
	case interface{ WrappedErrors() []error }:
		return nil, e.WrappedErrors()
	case interface{ Errors() []error }:
		return nil, e.Errors()
	case interface{ Unwrap() error }:
		return e.Unwrap(), nil
	}
	return nil, nil
}

// Visit calls enter on err and its causes, outermost first, and descends where
// enter says so. It skips the causes of an error whose methods panic.
func Visit(err error, enter func(error) bool) {
	left := MaxVisits
	visit(err, enter, &left)
}

func visit(err error, enter func(error) bool, left *int) {
	defer func() { _ = recover() }() // the classifier makes that error a bug
	for err != nil && *left > 0 {
		if *left--; !enter(err) {
			return
		}
		var several []error
		err, several = Causes(err)
		for i := 0; i < len(several) && *left > 0; i++ {
			visit(several[i], enter, left)
		}
	}
}

// Find reports whether err or one of its causes matches.
func Find(err error, match func(error) bool) (found bool) {
	Visit(err, func(err error) bool {
		found = found || match(err)
		return !found
	})
	return found
}

// Same is ==, but false where that would panic.
func Same(a, b error) bool {
	return reflect.TypeOf(a) == reflect.TypeOf(b) && reflect.ValueOf(b).Comparable() && a == b //nolint:errorlint // identity is the question
}

var (
	wrapType      = reflect.TypeOf(fmt.Errorf("%w", errors.ErrUnsupported))
	multiWrapType = reflect.TypeOf(fmt.Errorf("%w: %w", errors.ErrUnsupported, errors.ErrUnsupported))
)

// IsMultiWrap reports whether err came from fmt.Errorf with several %w verbs,
// the way that plain Go names a meaning and keeps its cause. Written as a list,
// as in "%w; rollback: %w", it holds independent errors, as errors.Join does.
func IsMultiWrap(err error) bool {
	if reflect.TypeOf(err) != multiWrapType {
		return false
	}
	_, parts := Causes(err)
	if len(parts) < 2 {
		return true
	}
	// The format is not kept, but it is what lies around the parts' texts.
	before, rest, _ := strings.Cut(err.Error(), fmt.Sprint(parts[0]))
	between, _, _ := strings.Cut(rest, fmt.Sprint(parts[1]))
	return !listing.MatchString(between) && !cleaningUp.MatchString(before+between)
}

var (
	listing    = regexp.MustCompile(`^(,| [&|+] )|[;\n]|\b(and|also|after|while|original)\b`)
	cleaningUp = regexp.MustCompile(`(?i)roll(ing)? ?back|clean ?up`)
)

// ShowsCauses reports whether err's text is known to hold that of its causes.
func ShowsCauses(err error) bool {
	t := reflect.TypeOf(err)
	return t == wrapType || t == multiWrapType || Of(err) != nil
}
