package boundary

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/staunch/staunch/fault"
	"github.com/staunch/staunch/internal/mark"
	"github.com/staunch/staunch/internal/protect"
	"github.com/staunch/staunch/internal/scope"
	"github.com/staunch/staunch/internal/usual"
	"github.com/staunch/staunch/observe"
)

// unit is one piece of work, and the context that it runs under.
type unit struct {
	context.Context
	boundary *Boundary
	parent   *unit
	request  *scope.Request
	start    time.Time

	begunAs identity
	renamed atomic.Pointer[identity]

	reported atomic.Pointer[loggedError] // the gravest error given to Report

	latest atomic.Pointer[loggedError] // the last one

	mu    sync.Mutex
	attrs []slog.Attr
}

type unitKey struct{}

func (u *unit) Value(key any) any {
	switch key.(type) {
	case unitKey:
		return u
	case scope.Key:
		return u.request
	}
	return u.Context.Value(key)
}

func unitOf(ctx context.Context) *unit {
	u, _ := ctx.Value(unitKey{}).(*unit)
	return u
}

// begin starts a unit, which belongs to the request in ctx unless it is fresh.
func (b *Boundary) begin(ctx context.Context, name string, fresh bool) *unit {
	b.running.Add(1)
	u := &unit{Context: ctx, boundary: b, begunAs: b.identify(name), start: time.Now()}
	if u.request = scope.From(ctx); u.request == nil || fresh {
		u.request = &scope.Request{ID: scope.NewID()}
	} else if parent := unitOf(ctx); parent != nil && parent.request.ID == u.request.ID {
		u.parent = parent
	}
	return u
}

func (u *unit) run(fn func(context.Context) error) (err error) {
	if u.refused() {
		return u.end(errCorrupt)
	}
	protect.Call(func() error { return fn(u) }, func(result error) { err = u.end(result) })
	return err
}

func (u *unit) end(err error) error {
	defer u.boundary.leave()
	elapsed := time.Since(u.start)
	result := u.reported.Load()
	switch {
	case err == nil:
	case u.aborts(err):
		// Not a fault of ours, nor a success: the connection is to be dropped.
		aborted := &loggedError{Mark: mark.Mark{Cause: err, Code: mark.Cancelled}, request: u.request}
		aborted.verdict = u.boundary.catalog.Classify(u, mark.Cancelled)
		result, err = graver(result, aborted), aborted
	default:
		logged := u.settle(u, err, elapsed)
		result, err = graver(result, logged), logged
	}
	if result == nil && u.Err() == nil {
		u.identity().operation.usual.Observe(elapsed)
	}
	if u.boundary.observer != nil {
		u.observe(result, elapsed)
	}
	return err
}

// graver prefers earlier, which may be nil, among equals.
func graver(earlier, later *loggedError) *loggedError {
	if earlier != nil && earlier.verdict.Class >= later.verdict.Class {
		return earlier
	}
	return later
}

func (u *unit) observe(result *loggedError, elapsed time.Duration) {
	event := observe.Event{Type: observe.Work, Name: u.identity().name, Duration: elapsed, Nested: u.parent != nil}
	if result != nil {
		event.Verdict = result.verdict
		event.Panicked = result.Code != mark.Cancelled && len(panicsIn(result)) > 0
	}
	// On a goroutine of ours, an observer's panic would end the process.
	protect.Call(func() error { u.boundary.observer.Observe(u, event); return nil }, func(err error) {
		if err != nil {
			v := u.boundary.catalog.Classify(u, err)
			u.log(u, fmt.Errorf("observer: %w", err), panicsIn(err), &v, elapsed)
		}
	})
}

// aborts reports whether err is only the transport's signal to drop the connection.
func (u *unit) aborts(err error) bool {
	if u.request.Transport == nil {
		return false
	}
	panics := panicsIn(err)
	return len(panics) == 1 && !branches(err) && u.request.Transport.Abort(panics[0].Value)
}

// settle classifies err, and logs it unless a nested unit has.
func (u *unit) settle(ctx context.Context, err error, elapsed time.Duration) *loggedError {
	logged := &loggedError{Mark: mark.Mark{Cause: err, Effect: mark.Seal}, request: u.request}
	logged.verdict = u.boundary.catalog.Classify(ctx, err)
	if logged.verdict.Class == fault.Cancelled && u.overdue(ctx, elapsed) {
		logged.Code = mark.Timeout
		logged.verdict = u.boundary.catalog.Classify(ctx, logged)
	}
	if _, unlogged := err.(*scope.UnloggedError); unlogged { //nolint:errorlint // a transport reports it unwrapped
		return logged
	}
	if logged.verdict.Class >= fault.Failure {
		u.request.Failed.Store(true)
	}
	panics := panicsIn(err)
	if !u.alreadyLogged(ctx, err, logged.verdict.Class) {
		u.log(ctx, err, panics, &logged.verdict, elapsed)
	}
	u.boundary.heedCorruption(err, panics)
	return logged
}

// overdue reports whether the work had hung before its caller left.
func (u *unit) overdue(ctx context.Context, elapsed time.Duration) bool {
	ended, transport := scope.Ended(ctx), u.request.Transport
	if ended == nil || !u.identity().operation.usual.Known() || transport != nil && transport.Incomparable() {
		return false
	}
	return u.identity().operation.usual.Overdue(elapsed, usual.LeaverOf(ctx))
}

// Report ends the current unit of work's story with err, for code that must
// answer before it returns, or cannot return an error. It logs err as the
// boundary would have, and returns the verdict. If the unit then returns err,
// it is not logged again. Outside any unit of work it logs to slog.Default().
func Report(ctx context.Context, err error) fault.Verdict {
	if err == nil {
		return fault.Verdict{}
	}
	u := unitOf(ctx)
	if u == nil {
		u = New(Config{}).begin(ctx, "unknown", false)
	}
	if u.aborts(err) {
		return u.boundary.catalog.Classify(ctx, err)
	}
	// A context that the work cancelled itself, as an errgroup's is by the
	// time that its error is known, does not mean that the caller left.
	if errors.Is(ctx.Err(), context.Canceled) && u.Err() == nil {
		ctx = u
	}
	logged := u.settle(ctx, err, time.Since(u.start))
	u.mu.Lock()
	defer u.mu.Unlock()
	u.latest.Store(logged)
	u.reported.Store(graver(u.reported.Load(), logged))
	return logged.verdict
}

// RequestID returns the correlation id of the work that ctx belongs to, or "".
func RequestID(ctx context.Context) string {
	if request := scope.From(ctx); request != nil {
		return request.ID
	}
	return ""
}

// maxAttached bounds the attributes of one unit.
const maxAttached = 64

// Attach adds attributes, such as an order's id, to the record that the
// current unit of work or one inside it may write. A key that is attached again
// is replaced; a unit keeps 64. Outside any unit of work it does nothing.
func Attach(ctx context.Context, attrs ...slog.Attr) {
	u := unitOf(ctx)
	if u == nil {
		return
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	for _, attr := range attrs {
		if i := indexOfKey(u.attrs, attr.Key); i >= 0 {
			u.attrs[i] = attr
		} else if len(u.attrs) < maxAttached {
			u.attrs = append(u.attrs, attr)
		}
	}
}

func indexOfKey(attrs []slog.Attr, key string) int {
	return slices.IndexFunc(attrs, func(a slog.Attr) bool { return a.Key == key })
}
