package boundary

import (
	"errors"
	"os"

	"github.com/staunch/staunch/contract"
	"github.com/staunch/staunch/internal/mark"
)

// errCorrupt refuses new work, which another instance can still do.
var errCorrupt = &mark.Mark{
	Cause: errors.New("refused, since shared state is corrupt"),
	Code:  mark.Unavailable, Effect: mark.WorkNotApplied, Rejection: true,
}

// heedCorruption stops the boundary if err holds a contract.Corrupt.
func (b *Boundary) heedCorruption(err error) {
	for _, p := range panicsIn(err) {
		if violation, ok := p.Value.(*contract.ViolationError); ok && violation.Corrupt && !b.corrupt.Swap(true) {
			b.onCorrupt(violation)
		}
	}
}

func exit(error) { os.Exit(1) }
