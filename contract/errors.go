package contract

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/staunch/staunch/internal/mark"
)

// Errors declares, by method name, the errors that the interface I may return.
// An implementation that returns another forces every caller to learn about it,
// and so is no substitute for the rest.
//
// A declared error may be wrapped, and may wrap its cause. Each part of a joined
// error must be declared. A context's errors need not be.
type Errors[I any] map[string][]error

// Type stands for every error of type E in [Errors] and in a [Case].
func Type[E error]() error { return anyError[E]{} }

type anyError[E error] struct{}

func (anyError[E]) Error() string { return "an error of type " + reflect.TypeFor[E]().String() }

func (anyError[E]) includes(err error) bool {
	_, ok := err.(E) //nolint:errorlint // the caller walks the chain
	return ok
}

// isItself reports whether err, apart from its causes, is the declared error.
//
//nolint:errorlint // the caller walks the chain
func isItself(err, declared error) bool {
	if byType, ok := declared.(interface{ includes(error) bool }); ok {
		return byType.includes(err)
	}
	if declared != nil && reflect.TypeOf(declared).Comparable() && err == declared {
		return true
	}
	// The Is method of a multi-error speaks for any one part, and would hide the rest.
	_, parts := mark.Causes(err)
	custom, ok := err.(interface{ Is(error) bool })
	return ok && len(parts) == 0 && custom.Is(declared)
}

func matches(err, want error) bool {
	return err == nil && want == nil || mark.Find(err, func(link error) bool { return isItself(link, want) })
}

// Enforce returns err if the method may return it, and otherwise panics. It is
// for an implementation, or a wrapper around any, to call as it returns.
func (e Errors[I]) Enforce(method string, err error) error {
	if err != nil && !e.allows(method, err) {
		panic(violation("declared errors", e.undeclared(method, err).Error()))
	}
	return err
}

func (Errors[I]) undeclared(method string, err error) error {
	return fmt.Errorf("%s.%s returned an error that it does not declare: %w", reflect.TypeFor[I](), method, err)
}

func (e Errors[I]) allows(method string, err error) bool {
	visits := mark.MaxVisits
	return covers(e[method], err, &visits)
}

// covers reports whether every independent error in err is declared.
func covers(declared []error, err error, visits *int) bool {
	if *visits--; *visits < 0 {
		return false
	}
	is := func(target error) bool { return isItself(err, target) }
	if is(context.Canceled) || is(context.DeadlineExceeded) || slices.ContainsFunc(declared, is) {
		return true
	}
	cause, parts := mark.Causes(err)
	if cause != nil {
		return covers(declared, cause, visits)
	}
	some, all := false, true
	for _, part := range parts {
		if part != nil {
			covered := covers(declared, part, visits)
			some, all = some || covered, all && covered
		}
	}
	// The parts of a translation or a mark are one error, under several names.
	return some && (all || mark.Of(err) != nil || mark.IsMultiWrap(err))
}

// Case makes one method of an implementation fail, or succeed.
type Case[I any] struct {
	Method string
	// Want is the declared error that Call must return, or nil for success.
	Want error
	Call func(I) error
}

// Verify checks an implementation against the declaration, and returns every
// problem. The same cases serve all implementations. Each method of I that
// returns an error must be declared, and have a case.
func (e Errors[I]) Verify(implementation I, cases ...Case[I]) error {
	var problems []error
	report := func(method, format string, args ...any) {
		problems = append(problems, fmt.Errorf("%s.%s %w", reflect.TypeFor[I](), method, fmt.Errorf(format, args...)))
	}
	var fallible []string
	for method := range reflect.TypeFor[I]().Methods() {
		if n := method.Type.NumOut(); n == 0 || method.Type.Out(n-1) != reflect.TypeFor[error]() {
			continue
		}
		fallible = append(fallible, method.Name)
		if _, ok := e[method.Name]; !ok {
			report(method.Name, "is not declared")
		} else if !slices.ContainsFunc(cases, func(c Case[I]) bool { return c.Method == method.Name }) {
			report(method.Name, "has no case")
		}
	}
	for _, method := range slices.Sorted(maps.Keys(e)) {
		if !slices.Contains(fallible, method) {
			report(method, "is declared, but is not a method that returns an error")
		}
	}
	for i, c := range cases {
		if !slices.Contains(fallible, c.Method) || c.Call == nil {
			report(c.Method, "in case %d must be a method that returns an error, with a Call", i+1)
			continue
		}
		switch err := c.Call(implementation); {
		case err != nil && !e.allows(c.Method, err):
			problems = append(problems, e.undeclared(c.Method, err))
		case !matches(err, c.Want):
			report(c.Method, "returned %v in case %d; want %v", err, i+1, c.Want)
		}
	}
	return errors.Join(problems...)
}
