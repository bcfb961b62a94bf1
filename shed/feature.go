package shed

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"sync/atomic"

	"github.com/staunch/staunch/internal/mark"
	"github.com/staunch/staunch/observe"
)

// pressure remembers for how long requests have been refused for overload.
type pressure struct {
	since, last atomic.Uint64 // seconds, as bits; last is 0 before any refusal
}

const (
	// escalation is how long refusals go on before the next rank of features goes.
	escalation seconds = 1
	// relief is how long each rank stays off, once those above it are back.
	relief seconds = 5
)

// note is called under the limiter's lock.
func (p *pressure) note(now seconds) {
	if last := p.last.Load(); last == 0 || now-math.Float64frombits(last) > relief {
		p.since.Store(math.Float64bits(now))
	}
	p.last.Store(math.Float64bits(max(now, math.SmallestNonzeroFloat64)))
}

func (p *pressure) switchesOff(now seconds, c Criticality) bool {
	bits := p.last.Load()
	if bits == 0 {
		return false
	}
	since, last := math.Float64frombits(p.since.Load()), math.Float64frombits(bits)
	switch c {
	case Sheddable:
		return now-last < 2*relief
	case SheddablePlus:
		return now-last < relief && last-since >= escalation
	default:
		return false
	}
}

// ErrFeatureOff is in the error of a feature that is switched off.
var ErrFeatureOff = errors.New("switched off")

// Feature is something that a service can do without.
//
// While the limiter refuses requests for overload, Sheddable features are off;
// after a second of that, SheddablePlus ones too. They come back in the reverse
// order, 5 and 10 seconds after the last refusal. Higher ranks go only by hand.
type Feature struct {
	limiter     *Limiter
	name        string
	criticality Criticality
	refusal     error
	mode        atomic.Int32
	wasOff      atomic.Bool
}

// Mode says who switches a feature.
type Mode int32

// The modes.
const (
	Automatic Mode = iota // by pressure
	Off
	On
)

// Feature declares a feature and its rank. A name that is taken is an error.
func (l *Limiter) Feature(name string, c Criticality) (*Feature, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.features[name] != nil {
		return nil, fmt.Errorf("shed: feature %q is already declared", name)
	}
	if name == "" || c < Sheddable || c > CriticalPlus {
		return nil, fmt.Errorf("shed: feature %q needs a name, and one of the four criticalities", name)
	}
	l.features[name] = &Feature{limiter: l, name: name, criticality: c, refusal: &mark.Mark{
		Cause: fmt.Errorf("feature %s: %w", name, ErrFeatureOff), Reason: ErrFeatureOff,
		Code: mark.Unavailable, Effect: mark.CallNotApplied, RetriesSpent: true, Uncounted: true, Rejection: true,
	}}
	return l.features[name], nil
}

// Set switches the feature by hand, or gives it back to pressure.
func (f *Feature) Set(mode Mode) {
	f.mode.Store(int32(mode))
	f.off(context.Background())
}

// Enter returns a context for the feature's calls, which ranks them no higher
// than the feature. If the feature is off it returns a failure instead, which a
// fallback takes like any other.
func (f *Feature) Enter(ctx context.Context) (context.Context, error) {
	if f.off(ctx) {
		return ctx, f.refusal
	}
	return WithCriticality(ctx, min(f.criticality, CriticalityOf(ctx))), nil
}

// off also reports a change, when it is first seen.
func (f *Feature) off(ctx context.Context) bool {
	l, mode := f.limiter, Mode(f.mode.Load())
	off := mode == Off || mode != On && l.pressure.switchesOff(l.now(), f.criticality)
	if f.wasOff.CompareAndSwap(!off, off) {
		state, level := "on", slog.LevelInfo
		if off {
			state, level = "off", slog.LevelWarn
		}
		l.logger.LogAttrs(ctx, level, "feature "+state, slog.String("feature", f.name), slog.Bool("by_hand", mode != Automatic))
		if l.observer != nil {
			l.observer.Observe(ctx, observe.Event{Type: observe.Feature, Name: f.name, State: state})
		}
	}
	return off
}
