package guard

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/staunch/staunch/internal/scope"
)

// endedSpent reports whether a call that stopped leaves no retrying for the
// layers above. One that was cancelled was no longer wanted.
func (c *call) endedSpent(err error) bool {
	stop, ok := err.(*stopError) //nolint:errorlint // the call made it just now
	spent := ok && stop.RetriesSpent || c.failed != nil && c.failed.verdict.RetriesSpent
	return spent && !errors.Is(c.ctx.Err(), context.Canceled)
}

// noteSpent tells the request in ctx, so that its caller learns it whatever
// becomes of the error.
func noteSpent(ctx context.Context) {
	request := scope.From(ctx)
	if request == nil {
		return
	}
	if held, ok := ctx.Value(heldKey{request}).(*atomic.Bool); ok {
		held.Store(true)
		return
	}
	request.RetriesSpent.Store(true)
}

type heldKey struct{ request *scope.Request }

// holdSpent keeps noteSpent from the request, for calls whose failure may be
// absorbed, and so be no part of its answer.
func holdSpent(ctx context.Context) (context.Context, *atomic.Bool) {
	held := new(atomic.Bool)
	return context.WithValue(ctx, heldKey{scope.From(ctx)}, held), held
}
