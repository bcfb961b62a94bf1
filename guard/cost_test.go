package guard_test

import (
	"context"
	"log/slog"
	"testing"

	"github.com/staunch/staunch/guard"
)

func quiet(p guard.Policy) *guard.Guard {
	return must(guard.New(guard.Config{Name: "payments", Policy: p, Logger: slog.New(slog.DiscardHandler)}))
}

func untimed() *guard.Guard {
	return quiet(guard.Policy{Timeout: guard.Unlimited, AttemptTimeout: guard.Unlimited})
}

func opened() *guard.Guard {
	g := quiet(guard.Policy{Breaker: guard.Breaker{MinCalls: 1, Cooldown: 1 << 50}})
	_, _ = guard.Call(context.Background(), g, fail)
	return g
}

func TestUntimedAndRejectedCallsAllocateNothing(t *testing.T) {
	for name, g := range map[string]*guard.Guard{"untimed": untimed(), "rejected": opened()} {
		// Enough calls that most are no longer timed.
		allocations := testing.AllocsPerRun(2000, func() {
			_, _ = guard.Call(t.Context(), g, succeed)
			_, _ = guard.CallIdempotent(t.Context(), g, func(context.Context) (int, error) { return len(name), nil })
			_, _ = guard.CallSafe(t.Context(), g, succeed)
			_, _ = guard.Send(t.Context(), g, guard.Exchange{}, succeed)
		})
		if allocations != 0 {
			t.Errorf("%s: %v allocations", name, allocations)
		}
	}
}

func BenchmarkCall(b *testing.B) {
	for name, g := range map[string]*guard.Guard{"default": quiet(guard.Policy{}), "untimed": untimed(), "rejected": opened()} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				_, _ = guard.Call(context.Background(), g, succeed)
			}
		})
	}
}
