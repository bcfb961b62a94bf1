// Package usual learns how long some work usually takes, to tell a caller who
// was impatient from work that hung.
package usual

import (
	"context"
	"errors"
	"math"
	"sync/atomic"
	"time"

	"github.com/staunch/staunch/internal/scope"
)

// Time estimates the mean and the slow tail of the durations that it sees. It
// is safe for concurrent use; a sample may be lost to a race, which costs an
// estimate nothing.
type Time struct {
	// Both estimates, as float32 nanoseconds, so that one store updates them.
	packed atomic.Uint64
}

// Observe adds the duration of work that finished.
func (t *Time) Observe(d time.Duration) {
	sample := float32(max(d, 1))
	mean, tail := t.load()
	switch {
	case mean == 0:
		mean, tail = sample, sample
	case sample > tail:
		// Quick up and slow down holds the estimate near the 99th percentile.
		tail += (sample - tail) / 2
	default:
		tail -= (tail - sample) / 256
	}
	mean += (sample - mean) / 16
	t.packed.Store(uint64(math.Float32bits(mean))<<32 | uint64(math.Float32bits(tail)))
}

func (t *Time) load() (mean, tail float32) {
	packed := t.packed.Load()
	return math.Float32frombits(uint32(packed >> 32)), math.Float32frombits(uint32(packed))
}

// Known reports whether any work has finished yet.
func (t *Time) Known() bool { return t.packed.Load() != 0 }

// Mean is zero until something is known.
func (t *Time) Mean() time.Duration {
	mean, _ := t.load()
	return time.Duration(mean)
}

// Leaver says how a caller gave up.
type Leaver uint8

// The ways to give up.
const (
	OwnDeadline    Leaver = iota // one that the program set
	RemoteDeadline               // one that came with a request, and is not to be trusted
	HangUp
)

// LeaverOf says how a context that has ended did so.
func LeaverOf(ctx context.Context) Leaver {
	switch {
	case !errors.Is(scope.Ended(ctx), context.DeadlineExceeded):
		return HangUp
	case scope.HasRemoteDeadline(ctx):
		return RemoteDeadline
	default:
		return OwnDeadline
	}
}

// Below these, a wait proves nothing however fast the work usually is: a
// scheduler or a lost packet can cost as much. A deadline states what its
// caller considers too long, whereas people hang up for any reason.
var shortest = [...]struct{ late, overdue, unknown time.Duration }{
	OwnDeadline:    {25 * time.Millisecond, 25 * time.Millisecond, 100 * time.Millisecond},
	RemoteDeadline: {25 * time.Millisecond, 100 * time.Millisecond, 250 * time.Millisecond},
	HangUp:         {250 * time.Millisecond, 250 * time.Millisecond, 250 * time.Millisecond},
}

// Overdue reports whether work that its caller gave up on had already run far
// past its usual time.
func (t *Time) Overdue(ran time.Duration, leaver Leaver) bool {
	_, tail := t.load()
	if tail == 0 {
		return ran >= shortest[leaver].unknown
	}
	return ran >= shortest[leaver].overdue && float32(ran) >= 4*tail
}

// Late reports whether work that its caller gave up on had run long enough to
// finish, as a rule.
func (t *Time) Late(ran time.Duration, leaver Leaver) bool {
	return ran >= shortest[leaver].late && ran > t.Mean()
}
