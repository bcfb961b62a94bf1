package guard_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/staunch/staunch/guard"
	"github.com/staunch/staunch/internal/testkit"
	"github.com/staunch/staunch/observe"
)

func TestEventsComeInTheOrderOfWhatHappened(t *testing.T) {
	guarded(t, guard.Policy{Backoff: steady, Breaker: guard.Breaker{MinCalls: 2, Probes: 1}}, func(r *rig) {
		var events []string
		r.hear = func(_ context.Context, e observe.Event) {
			equal(r, "source", e.Name+" "+e.Host, "payments a")
			if e.Type == observe.Breaker {
				// This would deadlock under the breaker's lock.
				equal(r, "state", r.Stats().State.String(), e.State)
				events = append(events, e.State)
				return
			}
			what := map[observe.Type]string{observe.Call: "call", observe.Attempt: "attempt"}[e.Type]
			events = append(events, fmt.Sprint(what, " ", e.Attempts, " ", e.Verdict.Class, " ", e.Duration))
		}
		x := guard.Exchange{Host: "a", Idempotent: true}
		_, _ = guard.Send(r.Context(), r.Guard, x, after(ms, errDown))
		_ = r.send("a", succeed)
		pass(time.Second)
		_ = r.send("a", succeed)
		equal(r, "events", strings.Join(events, "; "), "attempt 1 failure 1ms; open; attempt 2 failure 1ms; call 2 failure 1.002s; "+
			"call 0 failure 0s; half-open; closed; attempt 1 success 0s; call 1 success 0s")
	})
}

func TestAListenerMayOperateTheBreaker(t *testing.T) {
	guarded(t, guard.Policy{}, func(r *rig) {
		var states []string
		r.hear = func(_ context.Context, e observe.Event) {
			if e.State == "open" {
				r.Reset()
			}
			states = append(states, e.State)
		}
		r.Trip()
		equal(r, "states", fmt.Sprint(states), "[open closed]")
	})
}

func TestAListenerThatPanicsLosesNoSlot(t *testing.T) {
	guarded(t, guard.Policy{Breaker: guard.Breaker{MinCalls: 1}}, func(r *rig) {
		r.hear = func(context.Context, observe.Event) { panic("listener") }
		equal(r, "panic", survive(func() { _ = r.try(fail) }), "listener")
		heard := ""
		r.hear = func(_ context.Context, e observe.Event) { heard = e.State }
		r.Reset()
		equal(r, "next change", heard, "closed")
	})
}

func TestChangesOfStateAreLogged(t *testing.T) {
	var log testkit.Log
	g := must(guard.New(guard.Config{Name: "payments", Logger: log.Logger()}))
	g.Trip("a")
	g.Trip("a")
	g.Reset()
	var got []string
	for _, record := range log.Where("dependency", "payments") {
		got = append(got, record.Text("level"), record.Text("msg"), record.Text("host"))
	}
	if fmt.Sprint(got) != "[WARN breaker open a INFO breaker closed a]" {
		t.Error(got)
	}
}
