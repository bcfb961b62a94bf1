package staunchgrpc_test

import (
	"context"
	"sync/atomic"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"github.com/staunch/staunch/guard"
)

// hedging returns a client that hedges after a second, of a host whose next run
// takes five.
func (r *rig) hedging(options ...grpc.DialOption) (*host, client) {
	var slow atomic.Bool
	h := r.serve(func(ctx context.Context, _ grpc.ServerStream) error {
		if slow.Swap(false) {
			select {
			case <-time.After(5 * time.Second):
			case <-ctx.Done():
			}
		}
		return ctx.Err()
	})
	c := h.guarded(guard.Policy{HonoursKeys: true, IdempotentMethods: []string{pay}, Hedge: guard.Hedge{Enabled: true, MinDelay: time.Second}}, options...)
	for range 20 {
		r.matches(c.call(r.Context(), get), nil)
	}
	h.runs.Store(0)
	slow.Store(true)
	return h, c
}

func TestAHedgeFillsTheCallersReplyAndEndsTheLoser(t *testing.T) {
	inBubble(t, "unary", func(r *rig) {
		h, c := r.hedging()
		start, reply := time.Now(), wrapperspb.String("stale")
		r.matches(c.Invoke(r.Context(), get, wrapperspb.String("echo"), reply), nil)
		r.equal("reply", reply.GetValue(), "echo")
		r.equal("took", time.Since(start), time.Second)
		r.matches(c.Invoke(r.Context(), get, new(text), reply), nil)
		r.equal("an empty reply", reply.GetValue(), "")
		r.ran(h, 3)
		r.equal("the record of a run that hung until it was ended", r.levels(), "ERROR")
		r.equal("failures", c.health().Failures, 0)
	})
}

func TestALoserSharesNoMessageWithTheCaller(t *testing.T) {
	inBubble(t, "unary", func(r *rig) {
		var attempts atomic.Int32
		_, c := r.hedging(grpc.WithChainUnaryInterceptor(func(ctx context.Context, method string, request, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption) error {
			late := attempts.Add(1) == 21
			err := invoke(ctx, method, request, reply, conn, options...)
			if late {
				time.Sleep(ms)
				r.equal("the loser's request", request.(*text).GetValue(), "echo")
				reply.(*text).Value = "late"
			}
			return err
		}))
		request, reply := wrapperspb.String("echo"), new(text)
		r.matches(c.Invoke(r.Context(), get, request, reply), nil)
		request.Value = "next"
		time.Sleep(time.Second)
		r.equal("reply", reply.GetValue(), "echo")
	})
}

func TestOnlyUnaryCallsWithoutSideEffectsAreHedged(t *testing.T) {
	for name, call := range map[string]func(*rig, client) error{
		"idempotent":          func(r *rig, c client) error { return c.call(r.Context(), put) },
		"declared idempotent": func(r *rig, c client) error { return c.call(r.Context(), pay) },
		"keyed":               func(r *rig, c client) error { return c.call(r.sending("idempotency-key", "k"), get) },
		"a stream":            func(r *rig, c client) error { return c.call(r.Context(), watch) },
		"wanting its header":  func(r *rig, c client) error { return c.call(r.Context(), get, grpc.Header(new(metadata.MD))) },
	} {
		inBubble(t, name, func(r *rig) {
			h, c := r.hedging()
			r.matches(call(r, c), nil)
			r.ran(h, 1)
		})
	}
}
