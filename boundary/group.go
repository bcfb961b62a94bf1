package boundary

import (
	"context"
	"errors"
	"sync"

	"github.com/staunch/staunch/fault"
	"github.com/staunch/staunch/internal/mark"
	"github.com/staunch/staunch/internal/protect"
)

// Group is the goroutines of one [Boundary.Group] call.
type Group struct {
	ctx     context.Context
	cancel  context.CancelFunc
	catalog *fault.Catalog
	running sync.WaitGroup
	slots   chan struct{}

	mu   sync.Mutex
	errs []error
}

// Group calls start, and waits for every goroutine that it starts, all as one
// unit of work. The first error or panic cancels the others' context. The
// result joins every error but those cancellations, and is logged once, with
// the stack of each panic.
func (b *Boundary) Group(ctx context.Context, operation string, start func(*Group)) (err error) {
	u := b.begin(ctx, operation, false)
	if u.refused() {
		return u.end(errCorrupt)
	}
	g := &Group{catalog: b.catalog}
	g.ctx, g.cancel = context.WithCancel(u)
	defer g.cancel()
	protect.Call(func() error { start(g); return nil }, func(result error) {
		g.finish(result)
		g.running.Wait()
		if err = errors.Join(g.errs...); err != nil {
			// One goroutine's "not applied" says nothing of the others.
			err = &mark.Mark{Cause: err, Effect: mark.MayHaveApplied}
		}
		err = u.end(err)
	})
	return err
}

// SetLimit makes [Group.Go] wait while n goroutines run; n below 1 sets no
// limit. Call it before the first Go.
func (g *Group) SetLimit(n int) {
	if g.slots = nil; n > 0 {
		g.slots = make(chan struct{}, n)
	}
}

// Go runs fn on a new goroutine.
func (g *Group) Go(fn func(context.Context) error) {
	slots := g.slots
	if slots != nil {
		slots <- struct{}{}
	}
	g.running.Add(1)
	go protect.Call(func() error { return fn(g.ctx) }, func(err error) {
		defer g.running.Done()
		g.finish(err)
		if slots != nil {
			<-slots
		}
	})
}

func (g *Group) finish(err error) {
	if err == nil {
		return
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if len(g.errs) == 0 || g.catalog.Classify(g.ctx, err).Class != fault.Cancelled {
		g.errs = append(g.errs, err)
	}
	g.cancel()
}
