package guard

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/staunch/staunch/fault"
	"github.com/staunch/staunch/internal/scope"
	"github.com/staunch/staunch/observe"
)

// FallbackConfig lists what may stand in for a value, in the order tried. At
// least one is required.
type FallbackConfig[T any] struct {
	// MaxAge, if set, allows a key's last good value up to this age. Values are
	// shared between callers, not copied.
	MaxAge time.Duration
	// Func, if set, makes a value some other way.
	Func func(ctx context.Context, key string) (T, error)
	// Default, if set, is the last resort.
	Default *T
	// MaxKeys bounds the last good values; the oldest go first. Default: 10,000.
	MaxKeys int
}

// Source says where a [Result] came from.
type Source uint8

// The sources.
const (
	Live Source = iota
	LastGood
	FromFunc
	FromDefault
)

// String returns "live", "last_good", "func" or "default".
func (s Source) String() string {
	return [...]string{"live", "last_good", "func", "default"}[min(s, FromDefault)]
}

// Result is a value that may be a stand-in. It is a type of its own so that code
// cannot take one for the real thing unawares.
type Result[T any] struct {
	Value  T
	Source Source
	// Cause is the failure that was absorbed, or nil if Source is Live.
	Cause error
	// Age is that of a LastGood value.
	Age time.Duration
}

// Fallback stands in for a dependency while it fails. It is safe for concurrent use.
type Fallback[T any] struct {
	guard    *Guard
	config   FallbackConfig[T]
	lastGood lastGood[T]
}

// NewFallback returns a fallback for calls to g's dependency.
func NewFallback[T any](g *Guard, config FallbackConfig[T]) (*Fallback[T], error) {
	if g == nil || config.MaxAge < 0 || config.MaxKeys < 0 || config.MaxAge == 0 && config.Func == nil && config.Default == nil {
		return nil, errors.New("guard: a fallback needs a guard, one of MaxAge, Func and Default, and no negative setting")
	}
	f := &Fallback[T]{guard: g, config: config}
	if config.MaxAge > 0 {
		f.lastGood.limit, f.lastGood.byKey = cmp.Or(config.MaxKeys, 10_000), map[string]dated[T]{}
	}
	return f, nil
}

// Do calls fn, which makes the guarded call, and falls back if it ends in a
// failure: never for an outcome such as "not found", a bug, or a caller who left.
// Each fallback is logged at WARN, and counted.
//
// key names the value for MaxAge. It must hold all that the value depends on,
// such as whose it is.
func (f *Fallback[T]) Do(ctx context.Context, key string, fn func(context.Context) (T, error)) (Result[T], error) {
	held, spent := holdSpent(ctx)
	result, err := f.do(held, key, fn)
	if err != nil && spent.Load() {
		noteSpent(ctx)
	}
	return result, err
}

func (f *Fallback[T]) do(ctx context.Context, key string, fn func(context.Context) (T, error)) (Result[T], error) {
	asked := f.guard.now()
	value, err := fn(ctx)
	if err == nil {
		f.lastGood.put(key, dated[T]{value: value, exists: true, at: asked})
		return Result[T]{Value: value}, nil
	}
	v := f.guard.catalog.Classify(ctx, err)
	if v.Class != fault.Failure {
		// The dependency has declined, whether or not the catalog knows its answer.
		if v.Health == fault.Healthy && !v.Transient {
			f.lastGood.put(key, dated[T]{at: f.guard.now()})
		}
		return Result[T]{}, err
	}
	result, ok := f.standIn(ctx, key, err)
	if !ok {
		return Result[T]{}, result.Cause
	}
	f.report(ctx, &v, result)
	return result, nil
}

func (f *Fallback[T]) standIn(ctx context.Context, key string, cause error) (Result[T], bool) {
	kept := f.lastGood.get(key)
	if age := f.guard.now() - kept.at; kept.exists && age <= f.config.MaxAge {
		return Result[T]{Value: kept.value, Source: LastGood, Cause: cause, Age: age}, true
	}
	if f.config.Func != nil {
		value, err := f.config.Func(ctx, key)
		if err == nil {
			return Result[T]{Value: value, Source: FromFunc, Cause: cause}, true
		}
		cause = errors.Join(cause, fmt.Errorf("fall back: %w", err))
		if f.guard.catalog.Classify(ctx, err).Class == fault.Bug {
			return Result[T]{Cause: cause}, false
		}
	}
	if f.config.Default != nil {
		return Result[T]{Value: *f.config.Default, Source: FromDefault, Cause: cause}, true
	}
	return Result[T]{Cause: cause}, false
}

func (f *Fallback[T]) report(ctx context.Context, v *fault.Verdict, result Result[T]) {
	g := f.guard
	g.fallbacks.Add(1)
	if !v.Rejection || g.absorbed.First(v.Code) {
		g.logger.LogAttrs(ctx, slog.LevelWarn, "fell back", slog.String("dependency", g.name), slog.String("source", result.Source.String()),
			slog.Duration("age", result.Age), slog.String("code", v.Code), requestID(ctx), slog.Any("error", result.Cause))
	}
	if g.observer != nil {
		g.observer.Observe(ctx, observe.Event{Type: observe.Fallback, Name: g.name, Verdict: *v, State: result.Source.String()})
	}
}

func (g *Guard) reportAbsorbed(code string, count int) {
	g.logger.Warn("more fallbacks", slog.String("dependency", g.name), slog.String("code", code), slog.Int("count", count))
}

// Flush logs the pending summary of fallbacks now, for a program about to exit.
func (g *Guard) Flush() { g.absorbed.Flush() }

func requestID(ctx context.Context) slog.Attr {
	if request := scope.From(ctx); request != nil {
		return slog.String("request_id", request.ID)
	}
	return slog.Attr{}
}
