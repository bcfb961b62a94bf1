package boundary

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"

	"github.com/staunch/staunch/fault"
	"github.com/staunch/staunch/observe"
	"github.com/staunch/staunch/redact"
)

// Config describes a boundary. A staunch.Service makes its own.
type Config struct {
	// Logger receives the records, redacted. Default: slog.Default().
	Logger *slog.Logger
	// Errors classifies. Default: the built-in errors alone.
	Errors *fault.Catalog
	// Observer, if set, hears of every unit of work.
	Observer observe.Observer
	// OnCorrupt is called once, after a contract.Corrupt has been logged. The
	// boundary takes no new work from then on. Default: exit with status 1.
	OnCorrupt func(error)
}

// Boundary runs units of work. It is safe for concurrent use.
type Boundary struct {
	log      slog.Handler
	catalog  *fault.Catalog
	observer observe.Observer

	operations operations
	onCorrupt  func(error)
	corrupt    atomic.Bool

	running atomic.Int64
	awaited atomic.Bool
	mu      sync.Mutex
	idle    chan struct{} // closed when nothing runs; nil while nobody waits
}

// New returns a boundary.
func New(config Config) *Boundary {
	if config.Logger == nil {
		config.Logger = slog.Default()
	}
	if config.OnCorrupt == nil {
		config.OnCorrupt = exit
	}
	return &Boundary{log: redact.Handler(config.Logger.Handler()), catalog: config.Errors, observer: config.Observer, onCorrupt: config.OnCorrupt}
}

// Do runs fn as one unit of work, and returns its error, or a
// [*fault.PanicError] if it panicked. The error has been logged; return it as
// usual, and no enclosing boundary will log it again.
//
// The operation names a kind of work, as in "orders.ship", not one instance.
func (b *Boundary) Do(ctx context.Context, operation string, fn func(context.Context) error) error {
	return b.begin(ctx, operation, false).run(fn)
}

// Go runs fn on a new goroutine as one unit of work, whose error is logged.
// For work that must outlive a request, pass context.WithoutCancel(ctx).
func (b *Boundary) Go(ctx context.Context, operation string, fn func(context.Context) error) {
	u := b.begin(ctx, operation, false)
	go u.run(fn) //nolint:errcheck // run logs it, and nobody waits for it
}

// Wait returns once no unit of work is running, or ctx ends. Either way it
// then writes the log summaries that were pending.
func (b *Boundary) Wait(ctx context.Context) error {
	defer b.operations.each(func(o *operation) { o.rejections.Flush() })
	b.mu.Lock()
	if b.idle == nil {
		b.idle = make(chan struct{})
	}
	idle := b.idle
	b.awaited.Store(true)
	b.mu.Unlock()
	if b.running.Load() == 0 {
		return nil
	}
	select {
	case <-idle:
		return nil
	case <-ctx.Done():
		return fmt.Errorf("%d units of work still running: %w", b.running.Load(), ctx.Err())
	}
}

func (b *Boundary) leave() {
	if b.running.Add(-1) > 0 || !b.awaited.Load() {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.idle != nil && b.running.Load() == 0 {
		close(b.idle)
		b.idle = nil
		b.awaited.Store(false)
	}
}
