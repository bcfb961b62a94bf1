package staunchgrpc_test

import (
	"context"
	"testing"
	"time"

	"google.golang.org/grpc"

	"github.com/staunch/staunch/guard"
	"github.com/staunch/staunch/staunchgrpc"
)

func TestOurCallerIsNotToldToRetryALostWrite(t *testing.T) {
	for name, c := range map[string]struct {
		handle  handler
		cut     bool
		timeout time.Duration
		code    string
		answers bool
	}{
		"connection lost":  {handle: hang, cut: true, code: "network_failure"},
		"attempt timeout":  {handle: hang, code: "timeout"},
		"our own deadline": {handle: hang, timeout: 5 * time.Second, code: "timeout"},
		"an answer":        {handle: script(errDown), code: "dependency_unavailable", answers: true},
	} {
		for method, repeatable := range map[string]bool{pay: false, export: false, put: true, watch: true} {
			inBubble(t, name+method, func(r *rig) {
				h := r.plain(c.handle)
				back := h.guarded(guard.Policy{MaxAttempts: 1, IdleTimeout: 10 * time.Second})
				if c.cut {
					time.AfterFunc(time.Second, h.cut)
				}
				front := r.serveWith(&staunchgrpc.Options{Timeout: c.timeout}, func(ctx context.Context, _ grpc.ServerStream) error {
					return back.call(ctx, method)
				})
				answer := answerIn(front.guarded(guard.Policy{MaxAttempts: 1, AttemptTimeout: time.Minute}).call(r.Context(), pay))
				r.equal("answer", []any{answer.Code, answer.Transient}, []any{c.code, repeatable || c.answers})
			})
		}
	}
}
