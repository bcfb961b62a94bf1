package boundary

import (
	"context"
	"fmt"
	"strings"

	"github.com/staunch/staunch/fault"
	"github.com/staunch/staunch/internal/mark"
	"github.com/staunch/staunch/internal/scope"
)

// loggedError is an error that a unit of work has logged.
type loggedError struct {
	mark.Mark
	// An error that is cached or shared reaches other requests too, and each
	// of those needs a record under its own id.
	request *scope.Request
	verdict fault.Verdict
}

// visit calls enter on err and its causes, outermost first, and descends where
// enter says so. It stops at a limit, or at an error whose methods panic.
//
//nolint:errorlint // this is the walk that errors.As would do
func visit(err error, enter func(err error) bool) {
	defer func() { _ = recover() }() // the classifier has made that error a bug
	visits := 0
	var walk func(error)
	walk = func(err error) {
		if visits++; err == nil || visits > mark.MaxVisits || !enter(err) {
			return
		}
		switch e := err.(type) {
		case interface{ Unwrap() error }:
			walk(e.Unwrap())
		case interface{ Unwrap() []error }:
			for _, cause := range e.Unwrap() {
				walk(cause)
			}
		}
	}
	walk(err)
}

// alreadyLogged reports whether nested units have logged all that matters in
// err: something as grave as class, and every independent failure or bug.
//
//nolint:errorlint // visit walks the chain
func (u *unit) alreadyLogged(ctx context.Context, err error, class fault.Class) bool {
	if !u.holdsLogged(err, class) {
		return false
	}
	all := true
	visit(err, func(err error) bool {
		if _, ok := err.(*loggedError); ok {
			return false
		}
		joined, ok := err.(interface{ Unwrap() []error })
		if !ok || mark.Of(err) != nil {
			return true
		}
		// A translation names an error that was logged, and is no new one.
		if mark.IsMultiWrap(err) && u.boundary.catalog.Classify(ctx, err).Class < fault.Bug {
			return true
		}
		for _, part := range joined.Unwrap() {
			if class := u.boundary.catalog.Classify(ctx, part).Class; class >= fault.Failure && !u.holdsLogged(part, class) {
				all = false
			}
		}
		return all
	})
	return all
}

func (u *unit) holdsLogged(err error, class fault.Class) (found bool) {
	visit(err, func(err error) bool {
		if logged, ok := err.(*loggedError); ok && logged.request == u.request { //nolint:errorlint // visit walks the chain
			found = found || levelOf(logged.verdict.Class) >= levelOf(class)
		}
		return !found
	})
	return found
}

func panicsIn(err error) (panics []*fault.PanicError) {
	visit(err, func(err error) bool {
		if p, ok := err.(*fault.PanicError); ok && p != nil { //nolint:errorlint // visit walks the chain
			panics = append(panics, p)
		}
		return true
	})
	return panics
}

// maxHiddenCauses bounds the work on a long chain of errors that each hide the next.
const maxHiddenCauses = 16

// fullText returns err's text, with that of any cause which it leaves out.
func fullText(err error) string {
	var text string
	complete, checked := false, 0
	visit(err, func(cause error) bool {
		if text == "" {
			text, complete = cause.Error(), true
		} else if !complete && checked < maxHiddenCauses {
			checked++
			if own := cause.Error(); !strings.Contains(text, own) {
				text += "; caused by: " + own
			}
		}
		complete = mark.ShowsCauses(cause) && complete
		return true
	})
	if text == "" {
		return fmt.Sprintf("an error of type %T, with no text", err)
	}
	return text
}
