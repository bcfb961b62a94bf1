package fault

import (
	"errors"
	"fmt"
	"io/fs"
	"reflect"
	"time"

	"github.com/staunch/staunch/internal/mark"
)

// Entry is the public meaning of an error.
type Entry struct {
	// Code identifies the error to programs, for good: lower-case letters,
	// digits and underscores, 3 to 63 of them. Required.
	Code string
	// Kind gives the class, and the defaults below. Required.
	Kind Kind
	// Message is safe for anyone to read. A {name} in it stands for that
	// value of [Detail.Data]. Default: a neutral one for the kind.
	Message string
	// Status overrides the kind's HTTP status; 400 to 599.
	Status int
	// Transient and Permanent override whether trying again may help.
	Transient, Permanent bool
}

// Detail is what an [As] rule makes public about one occurrence of an error.
type Detail struct {
	// Message, if set, replaces the entry's. It is redacted like a log line.
	Message string
	Data    map[string]string
	Fields  Fields
	// RetryAfter is the wait to ask for, if the entry is transient.
	RetryAfter time.Duration
}

// Rule maps an error to an [Entry]. Make one with [Is] or [As].
type Rule struct {
	entry Entry

	target error // of an Is rule

	// Of an As rule. Both functions look at one error, not its chain.
	errorType reflect.Type
	as        func(error) bool
	detail    func(error) Detail // may be nil
}

// Is maps a sentinel, wherever errors.Is would find it.
func Is(target error, entry Entry) Rule { return Rule{entry: entry, target: target} }

// As maps an error type, wherever errors.As would find it. Only what detail
// returns becomes public; detail may be nil.
func As[E error](entry Entry, detail func(E) Detail) Rule {
	rule := Rule{entry: entry, errorType: reflect.TypeFor[E](), as: func(err error) bool {
		_, ok := asItself[E](err)
		return ok
	}}
	if detail != nil {
		rule.detail = func(err error) Detail {
			typed, _ := asItself[E](err)
			return detail(typed)
		}
	}
	return rule
}

// FileRules maps fs.ErrNotExist and fs.ErrPermission to 404 and 403. They are
// not built in, since a missing configuration file would become a quiet 404.
func FileRules() []Rule {
	return []Rule{
		Is(fs.ErrNotExist, Entry{Code: "file_not_found", Kind: NotFound}),
		Is(fs.ErrPermission, Entry{Code: "file_forbidden", Kind: PermissionDenied}),
	}
}

// isItself is one step of errors.Is. The target must be comparable.
func isItself(err, target error) bool {
	if err == target { //nolint:errorlint // the classifier walks the chain
		return true
	}
	custom, ok := err.(interface{ Is(error) bool })
	return ok && custom.Is(target)
}

// asItself is one step of errors.As.
//
//nolint:errorlint // the classifier walks the chain
func asItself[E error](err error) (E, bool) {
	typed, ok := err.(E)
	if custom, has := err.(interface{ As(any) bool }); !ok && has {
		var converted E
		ok = custom.As(&converted)
		typed = converted
	}
	return typed, ok
}

// inOwnRight reports whether err, which matches, has no cause that does. Many
// wrappers and multi-errors have Is and As methods that only ask their causes.
// Taken for translations, they would let one part hide the others.
func inOwnRight(err error, match func(error) bool) bool {
	outermost := true
	return !mark.Find(err, func(cause error) bool {
		skip := outermost
		outermost = false
		return !skip && match(cause)
	})
}

// standsFor reports whether err is target, or says that it is in its own right.
func standsFor(err, target error) bool {
	return err == target || //nolint:errorlint // the classifier walks the chain
		isItself(err, target) && inOwnRight(err, func(cause error) bool { return isItself(cause, target) })
}

func (r *Rule) matches(err error) bool {
	if r.as == nil {
		return standsFor(err, r.target)
	}
	return r.as(err) && (reflect.TypeOf(err).AssignableTo(r.errorType) || inOwnRight(err, r.as))
}

// shadows reports whether r takes every error that a later rule is meant for.
func (r *Rule) shadows(later *Rule) bool {
	laterType := later.errorType
	if later.as == nil {
		laterType = reflect.TypeOf(later.target)
	}
	if r.as != nil {
		return laterType.AssignableTo(r.errorType)
	}
	return later.as == nil && isItself(later.target, r.target)
}

func (r *Rule) check() error {
	switch {
	case r.as != nil:
		return nil
	case r.target == nil:
		return errors.New("its error is nil")
	case !reflect.ValueOf(r.target).Comparable():
		return fmt.Errorf("a %T cannot be compared; use As", r.target)
	default:
		return nil
	}
}
