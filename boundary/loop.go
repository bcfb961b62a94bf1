package boundary

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"time"

	"github.com/staunch/staunch/internal/backoff"
	"github.com/staunch/staunch/internal/protect"
)

// Worker describes a loop over items of type T.
type Worker[T any] struct {
	// Operation names the work on one item. Required.
	Operation string
	// Next waits for the next item. io.EOF itself, unwrapped, ends the loop;
	// any other error is logged, and Next is called again after a pause.
	// Required.
	Next func(context.Context) (T, error)
	// ID tells items apart. It is logged as "item". Required.
	ID func(T) string
	// Handle does the work. Required.
	Handle func(context.Context, T) error
	// SetAside, if set, is given an item whose Handle panicked, to take it out
	// of its source for good. Without it, only this process remembers.
	SetAside func(ctx context.Context, item T, cause error) error
	// Grace is how long the item in hand may go on after the loop's context
	// ends. Default: 10 seconds.
	Grace time.Duration
}

const (
	defaultGrace  = 10 * time.Second
	shortestPause = 100 * time.Millisecond
	longestPause  = 30 * time.Second
	maxRemembered = 10_000
)

// Loop handles items one at a time, each as a unit of work with its own id,
// until ctx ends, shared state is corrupt or there are no more.
// It returns an error only for an
// incomplete Worker.
//
// After an error or a panic it goes on with the next item. An item that
// panicked is not handled again, should Next offer it; the last 10,000 are
// remembered. A source that offers only items that keep failing is slowed down.
func Loop[T any](ctx context.Context, b *Boundary, worker Worker[T]) error {
	if worker.Operation == "" || worker.Next == nil || worker.ID == nil || worker.Handle == nil || worker.Grace < 0 {
		return errors.New("boundary: a Worker needs Operation, Next, ID and Handle, and a Grace that is not negative")
	}
	work, abandon := context.WithCancel(context.WithoutCancel(ctx))
	defer abandon()
	stop := context.AfterFunc(ctx, func() {
		backoff.Sleep(work, cmp.Or(worker.Grace, defaultGrace))
		abandon()
	})
	defer stop()

	l := loop[T]{Worker: worker, boundary: b}
	for ctx.Err() == nil && !b.corrupt.Load() {
		item, id, err := l.next(ctx)
		switch {
		case err == io.EOF: //nolint:errorlint // a wrapped EOF is a broken connection, not the end
			return nil
		case err != nil:
			l.pause(ctx)
		case !l.poisoned.has(id) && l.handle(work, item, id):
			l.pauses, l.failed = 0, recent{}
		case l.failed.has(id):
			l.failed = recent{} // the source has come full circle
			l.failed.add(id)
			l.pause(ctx)
		default:
			l.failed.add(id)
		}
	}
	return nil
}

type loop[T any] struct {
	Worker[T]
	boundary *Boundary
	poisoned recent
	failed   recent // since the last success or pause
	pauses   int    // since the last success
}

func (l *loop[T]) next(ctx context.Context) (item T, id string, err error) {
	protect.Call(func() (err error) {
		if item, err = l.Next(ctx); err == nil {
			id = l.ID(item)
		}
		return err
	}, func(result error) { err = result })
	// Waiting is no unit of work: only its failure is.
	if err != nil && err != io.EOF && (ctx.Err() == nil || len(panicsIn(err)) > 0) { //nolint:errorlint // as in Loop
		err = l.boundary.begin(ctx, l.Operation, true).end(fmt.Errorf("take the next item: %w", err))
	}
	return item, id, err
}

func (l *loop[T]) handle(ctx context.Context, item T, id string) (ok bool) {
	u := l.boundary.begin(ctx, l.Operation, true)
	Attach(u, slog.String("item", id))
	err := u.run(func(ctx context.Context) error { return l.Handle(ctx, item) })
	if len(panicsIn(err)) > 0 {
		l.poisoned.add(id)
		if l.SetAside != nil {
			// Do logs the error, and the item is skipped either way.
			_ = l.boundary.Do(u, l.Operation+": set aside", func(ctx context.Context) error { return l.SetAside(ctx, item, err) })
		}
	}
	return err == nil
}

func (l *loop[T]) pause(ctx context.Context) {
	limit := backoff.Exponential(shortestPause, longestPause, l.pauses)
	l.pauses++
	backoff.Sleep(ctx, backoff.Between(limit/2, limit))
}

// recent is a set that forgets its oldest member when it is full.
type recent struct {
	members map[string]bool
	order   []string
}

func (r *recent) has(id string) bool { return r.members[id] }

func (r *recent) add(id string) {
	if r.members == nil {
		r.members = map[string]bool{}
	}
	if len(r.order) == maxRemembered {
		delete(r.members, r.order[0])
		r.order = r.order[1:]
	}
	r.members[id] = true
	r.order = append(r.order, id)
}
