package boundary

import (
	"errors"
	"os"

	"github.com/staunch/staunch/contract"
	"github.com/staunch/staunch/fault"
	"github.com/staunch/staunch/internal/mark"
)

// errCorrupt refuses new work, which another instance can still do.
var errCorrupt = &mark.Mark{
	Cause: errors.New("refused, since shared state is corrupt"),
	Code:  mark.Unavailable, Effect: mark.WorkNotApplied, Rejection: true,
}

// heedCorruption stops the boundary if err, or one of its panics, holds a contract.Corrupt.
func (b *Boundary) heedCorruption(err error, panics []*fault.PanicError) {
	violation := corruptionIn(err)
	for _, p := range panics {
		if value, ok := p.Value.(error); ok && violation == nil {
			violation = corruptionIn(value)
		}
	}
	if violation != nil && !b.corrupt.Swap(true) {
		b.onCorrupt(violation)
	}
}

// corruptionIn searches the chain, since code on the way may have recovered the
// panic, and wrapped its value to return it or panic again.
func corruptionIn(err error) (found *contract.ViolationError) {
	mark.Visit(err, func(err error) bool {
		if violation, ok := err.(*contract.ViolationError); ok && violation.Corrupt { //nolint:errorlint // Visit walks the chain
			found = violation
		}
		return found == nil
	})
	return found
}

func exit(error) { os.Exit(1) }

// refused reports whether u is new work that must not start.
func (u *unit) refused() bool { return u.parent == nil && u.boundary.corrupt.Load() }
