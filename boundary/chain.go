package boundary

import (
	"context"
	"fmt"
	"strings"

	"github.com/staunch/staunch/fault"
	"github.com/staunch/staunch/internal/mark"
	"github.com/staunch/staunch/internal/scope"
	"github.com/staunch/staunch/redact"
)

// loggedError is an error that a unit of work has logged.
type loggedError struct {
	mark.Mark
	// An error that is cached or shared reaches other requests too, and each
	// of those needs a record under its own id.
	request *scope.Request
	verdict fault.Verdict
}

// alreadyLogged reports whether all that matters in err has been logged:
// something as grave as class, and every independent failure or bug.
func (u *unit) alreadyLogged(ctx context.Context, err error, class fault.Class) bool {
	if !u.holdsLogged(err, class) {
		return false
	}
	all := true
	catalog := u.boundary.catalog
	mark.Visit(err, func(err error) bool {
		if u.loggedAs(err) != nil {
			return false
		}
		if mark.Of(err) != nil {
			return true // its parts tell one story
		}
		_, parts := mark.Causes(err)
		for _, part := range parts {
			own := catalog.Classify(ctx, part)
			if own.Class < fault.Failure || u.holdsLogged(part, own.Class) {
				continue
			}
			// A translation names an error that was logged, and is no new one.
			translates := mark.IsMultiWrap(err) && !own.Unmapped && builtinErrors.Classify(ctx, part).Unmapped &&
				own.Code == catalog.Classify(ctx, err).Code
			all = all && translates
		}
		return all
	})
	return all
}

var builtinErrors *fault.Catalog

func (u *unit) holdsLogged(err error, class fault.Class) bool {
	return mark.Find(err, func(err error) bool {
		logged := u.loggedAs(err)
		return logged != nil && levelOf(logged.verdict.Class) >= levelOf(class)
	})
}

// loggedAs returns how err itself was logged for this request, or nil.
func (u *unit) loggedAs(err error) *loggedError {
	if logged, ok := err.(*loggedError); ok && logged.request == u.request { //nolint:errorlint // the caller walks the chain
		return logged
	}
	for _, reported := range []*loggedError{u.reported.Load(), u.latest.Load()} {
		if reported != nil && mark.Same(err, reported.Cause) {
			return reported
		}
	}
	return nil
}

func panicsIn(err error) (panics []*fault.PanicError) {
	mark.Visit(err, func(err error) bool {
		if p, ok := err.(*fault.PanicError); ok && p != nil { //nolint:errorlint // Visit walks the chain
			panics = append(panics, p)
		}
		return true
	})
	return panics
}

// branches reports whether err holds independent errors.
func branches(err error) bool {
	return mark.Find(err, func(err error) bool {
		_, parts := mark.Causes(err)
		return len(parts) > 1
	})
}

// maxHiddenCauses bounds the work on a long chain of errors that each hide the next.
const maxHiddenCauses = 16

// fullText returns err's text, with that of any cause which it leaves out.
func fullText(err error) string {
	var text string
	complete, checked := false, 0
	mark.Visit(err, func(cause error) bool {
		if text == "" {
			text, complete = textOf(cause), true
		} else if !complete && checked < maxHiddenCauses {
			checked++
			if own := textOf(cause); !strings.Contains(text, own) && !strings.Contains(text, redact.Text(own)) {
				text += "; caused by: " + own
			}
		}
		complete = complete && mark.ShowsCauses(cause) && !strings.HasSuffix(text, unreadable)
		return true
	})
	if text == "" {
		return fmt.Sprintf("an error of type %T, with no text", err)
	}
	return text
}

const unreadable = ", whose Error method panicked"

func textOf(err error) (text string) {
	defer func() {
		if recover() != nil {
			text = fmt.Sprintf("an error of type %T", err) + unreadable
		}
	}()
	return err.Error()
}
