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
func Type[E error]() error { return errorType[E]{} }

type errorType[E error] struct{}

func (errorType[E]) Error() string { return "an error of type " + reflect.TypeFor[E]().String() }

func (errorType[E]) matches(err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}

func matches(err, declared error) bool {
	if byType, ok := declared.(interface{ matches(error) bool }); ok { //nolint:errorlint // Type's result is never wrapped
		return byType.matches(err)
	}
	return errors.Is(err, declared)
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

//nolint:errorlint // this walks the chain, to find the joins in it
func (e Errors[I]) allows(method string, err error) bool {
	declared := func(err error) bool {
		return errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) ||
			slices.ContainsFunc(e[method], func(d error) bool { return matches(err, d) })
	}
	for link, visits := err, 0; link != nil && visits < mark.MaxVisits; link, visits = errors.Unwrap(link), visits+1 {
		joined, ok := link.(interface{ Unwrap() []error })
		if !ok || mark.IsMultiWrap(link) || mark.Of(link) != nil {
			continue
		}
		// If the join alone does not match, a wrapper around it may.
		if declared(link) {
			return !slices.ContainsFunc(joined.Unwrap(), func(part error) bool { return part != nil && !e.allows(method, part) })
		}
	}
	return declared(err)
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
		switch err := c.Call(implementation); {
		case err != nil && !e.allows(c.Method, err):
			problems = append(problems, e.undeclared(c.Method, err))
		case !matches(err, c.Want):
			report(c.Method, "returned %v in case %d; want %v", err, i+1, c.Want)
		}
	}
	return errors.Join(problems...)
}
