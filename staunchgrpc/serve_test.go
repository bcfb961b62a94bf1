package staunchgrpc_test

import (
	"context"
	"net"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/staunch/staunch/staunchgrpc"
)

func TestTheDrainWaitsForCallsAndThenCutsThem(t *testing.T) {
	for name, c := range map[string]struct {
		work, lasts time.Duration
		code        codes.Code
		err         error
	}{
		"in time":  {5 * time.Second, 5 * time.Second, codes.OK, nil},
		"too slow": {time.Hour, 21 * time.Second, codes.Unavailable, context.DeadlineExceeded},
	} {
		eachShape(t, name, pay, export, func(r *rig, method string) {
			h := r.newHost(func(ctx context.Context, _ grpc.ServerStream) error {
				select {
				case <-time.After(c.work):
				case <-ctx.Done():
				}
				return ctx.Err()
			}, staunchgrpc.ServerOptions(r.svc, nil)...)
			start, conn := time.Now(), h.dial()
			inFlight, late := make(chan error, 1), make(chan error, 1)
			go func() { inFlight <- conn.call(r.Context(), method) }()
			time.AfterFunc(2*time.Second, func() { late <- conn.call(r.Context(), method) })
			r.matches(r.svc.Run(r.within(time.Second), staunchgrpc.Serve(r.svc, h.Server, h.pipes)), c.err)
			r.equal("lasted", time.Since(start), c.lasts)
			r.equal("in flight", status.Code(<-inFlight), c.code)
			r.equal("late", status.Code(<-late), codes.Unavailable)
			r.ran(h, 1)
		})
	}
}

func TestABrokenListenerIsFatalAndAStoppedServerIsNot(t *testing.T) {
	inBubble(t, "broken", func(r *rig) {
		h := r.newHost(echo)
		r.matches(h.pipes.Close(), nil)
		r.matches(r.svc.Run(r.Context(), staunchgrpc.Serve(r.svc, h.Server, h.pipes)), net.ErrClosed)
	})
	inBubble(t, "stopped", func(r *rig) {
		h := r.newHost(echo)
		h.Stop()
		r.matches(r.svc.Run(r.Context(), staunchgrpc.Serve(r.svc, h.Server, h.pipes)), nil)
	})
}
