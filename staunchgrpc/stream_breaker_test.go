package staunchgrpc_test

import (
	"context"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/grpc"

	"github.com/staunch/staunch/guard"
)

func TestStreamsToAHungHostNeitherCloseTheBreakerNorTakeItsProbes(t *testing.T) {
	inBubble(t, "", func(r *rig) {
		conn := r.plain(hang).guarded(guard.Policy{})
		for range 20 {
			_ = conn.call(r.within(400*ms), get)
		}
		time.Sleep(time.Second)
		for range 5 {
			go conn.call(r.within(time.Second), watch) //nolint:errcheck // it is there to be waiting
		}
		synctest.Wait()
		r.equal("with quiet streams", conn.health().State, guard.BreakerHalfOpen)
		r.matches(conn.call(r.within(2*time.Second), get), context.DeadlineExceeded)
		r.equal("after a real probe", conn.health().State, guard.BreakerOpen)
	})
}

func TestStreamsAloneOpenAndCloseTheBreaker(t *testing.T) {
	header := func(then handler) handler {
		return func(ctx context.Context, s grpc.ServerStream) error {
			_ = s.SendHeader(nil)
			return then(ctx, s)
		}
	}
	for name, c := range map[string]struct{ down, up handler }{
		"a message":  {script(errDown), echo},
		"an end":     {script(errDown), script(nil)},
		"an outcome": {script(errDown), script(errRetired)},
		"a header":   {header(script(errDown)), header(hang)},
	} {
		for _, method := range []string{watch, chat} {
			inBubble(t, name+method, func(r *rig) {
				var recovered atomic.Bool
				conn := r.plain(func(ctx context.Context, s grpc.ServerStream) error {
					if recovered.Load() {
						return c.up(ctx, s)
					}
					return c.down(ctx, s)
				}).guarded(once)
				stateAfter := func(wait time.Duration, calls int) guard.State {
					time.Sleep(wait)
					for range calls {
						_ = conn.call(r.within(time.Second), method)
					}
					return conn.health().State
				}
				r.equal("failing", stateAfter(0, 20), guard.BreakerOpen)
				r.equal("still failing", stateAfter(time.Second, 3), guard.BreakerOpen)
				recovered.Store(true)
				r.equal("recovered", stateAfter(2*time.Second, 3), guard.BreakerClosed)
			})
		}
	}
}

func TestQuietWatchesWhoseCallersLeaveCountForNothing(t *testing.T) {
	inBubble(t, "", func(r *rig) {
		conn := r.plain(hang).guarded(guard.Policy{})
		for range 30 {
			r.matches(conn.call(r.within(5*time.Second), watch), context.DeadlineExceeded)
		}
		r.equal("host", conn.health(), guard.HostStats{})
	})
}
