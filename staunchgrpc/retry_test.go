package staunchgrpc_test

import (
	"context"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/staunch/staunch/fault"
	"github.com/staunch/staunch/guard"
)

func TestACallWhoseResponseIsLostIsRepeatedOnlyIfIdempotent(t *testing.T) {
	keys, listed := guard.Policy{HonoursKeys: true}, guard.Policy{IdempotentMethods: []string{pay, export}}
	for name, c := range map[string]struct {
		method, key string
		policy      guard.Policy
		runs        int
	}{
		"a write": {method: pay, runs: 1}, "a stream without a descriptor": {method: export, runs: 1},
		"no side effects": {method: get, runs: 3}, "idempotent": {method: put, runs: 3}, "an idempotent stream": {method: watch, runs: 3},
		"listed": {pay, "", listed, 3}, "a listed stream": {export, "", listed, 3},
		"an honoured key": {pay, "k", keys, 3}, "an empty key": {pay, `""`, keys, 1}, "a key not declared": {method: pay, key: "k", runs: 1},
		"a client stream": {method: chat, runs: 1},
	} {
		inBubble(t, name, func(r *rig) {
			var h *host
			h = r.plain(func(ctx context.Context, _ grpc.ServerStream) error {
				h.cut()
				return hang(ctx, nil)
			})
			err := h.guarded(c.policy).call(r.sending("idempotency-key", c.key), c.method)
			r.ran(h, c.runs)
			r.equal("code", status.Code(err), codes.Unavailable)
			r.equal("effect", r.verdict(err).Effect, fault.MayHaveApplied)
		})
	}
}

func TestAnAttemptThatTimesOutIsRepeatedOnlyIfIdempotent(t *testing.T) {
	for method, runs := range map[string]int{pay: 1, get: 3} {
		inBubble(t, method, func(r *rig) {
			h := r.serve(hang)
			err := h.guarded(guard.Policy{AttemptTimeout: time.Second}).call(r.Context(), method)
			r.ran(h, runs)
			r.equal("code", status.Code(err), codes.DeadlineExceeded)
			r.equal("verdict", r.verdict(err).Code, "timeout")
		})
	}
}

// outwait is longer than grpc-go's first wait before it connects again.
var outwait = guard.Policy{Backoff: guard.Backoff{Base: 2 * time.Second, Jitter: guard.NoJitter}}

func TestAWriteThatWasNeverSentIsRetried(t *testing.T) {
	for _, method := range []string{pay, export, chat} {
		inBubble(t, method, func(r *rig) {
			h := r.plain(echo)
			h.down.Store(true)
			conn := h.guarded(once)
			err := conn.call(r.Context(), method)
			v := r.verdict(err)
			r.equal("verdict", []any{v.Code, v.Effect, conn.health().Failures, answerIn(err) == nil}, []any{"network_failure", fault.CallNotApplied, 1, true})

			r.matches(conn.SetPolicy(outwait), nil)
			time.AfterFunc(ms, func() { h.down.Store(false) })
			r.matches(conn.call(r.Context(), method), nil)
			r.ran(h, 1)
		})
	}
}

func TestAWaitForAConnectionThatTimesOutIsNotApplied(t *testing.T) {
	for name, config := range map[string]string{"ours": `{}`, "a service config's": `{"methodConfig": [{"name": [{}], "timeout": "1s"}]}`} {
		eachShape(t, name, pay, export, func(r *rig, method string) {
			h := r.plain(echo)
			h.down.Store(true)
			err := h.guarded(once, grpc.WithDefaultServiceConfig(config)).call(r.Context(), method, grpc.WaitForReady(true))
			v := r.verdict(err)
			r.equal("verdict", []any{status.Code(err), v.Code, v.Effect}, []any{codes.DeadlineExceeded, "timeout", fault.CallNotApplied})
		})
	}
}

func TestAnInterceptorThatDropsOptionsCannotMakeAWriteLookUnsent(t *testing.T) {
	inBubble(t, "", func(r *rig) {
		h := r.plain(script(errDown))
		r.matches(h.guarded(guard.Policy{}, grpc.WithChainUnaryInterceptor(
			func(ctx context.Context, method string, in, out any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, _ ...grpc.CallOption) error {
				return invoke(ctx, method, in, out, conn)
			})).call(r.Context(), pay), guard.ErrNotRepeatable)
		r.ran(h, 1)
	})
}

func TestARefusedWriteIsRetried(t *testing.T) {
	eachShape(t, "", pay, export, func(r *rig, method string) {
		h := r.serve(script(fault.NotApplied(errBusy), nil))
		r.matches(h.guarded(guard.Policy{}).call(r.Context(), method), nil)
		r.ran(h, 2)
	})
}

func TestUnknownIsSticky(t *testing.T) {
	eachShape(t, "", put, watch, func(r *rig, method string) {
		err := r.serve(script(errBusy, fault.NotApplied(errBusy))).guarded(guard.Policy{}).call(r.Context(), method)
		r.equal("last answer refused", answerIn(err).Refused, true)
		r.equal("effect", r.verdict(err).Effect, fault.MayHaveApplied)
	})
}

func TestAHandlerWhoseCallWasRefusedIsNotItselfRefused(t *testing.T) {
	eachShape(t, "", pay, export, func(r *rig, method string) {
		back := r.serve(script(fault.NotApplied(errBusy))).guarded(once)
		front := r.serve(func(ctx context.Context, _ grpc.ServerStream) error { return back.call(ctx, method) })
		r.matches(front.guarded(guard.Policy{}).call(r.Context(), method), guard.ErrNotRepeatable)
		r.ran(front, 1)
	})
}

func TestOnlyTheLayerNearestTheFailureRetries(t *testing.T) {
	eachShape(t, "", get, watch, func(r *rig, method string) {
		failing := r.plain(script(errDown))
		back := failing.guarded(guard.Policy{})
		var trailer metadata.MD
		front := r.serve(func(ctx context.Context, _ grpc.ServerStream) error { return back.call(ctx, method) })
		r.matches(front.guarded(guard.Policy{}).call(r.Context(), method, grpc.Trailer(&trailer)), guard.ErrRetriedBelow)
		r.equal("pushback", trailer["grpc-retry-pushback-ms"], []string{"-1"})
		r.ran(failing, 3)
	})
}

func TestRetryInfoAndPushbackAreHonoured(t *testing.T) {
	const pushback = "grpc-retry-pushback-ms"
	for name, c := range map[string]struct {
		handle handler
		wait   time.Duration
		want   error
	}{
		"RetryInfo":         {script(waitFor(codes.Unavailable, 2*time.Second), nil), 2001 * ms, nil},
		"pushback":          {withTrailer(script(errDown, nil), pushback, "3000"), 3001 * ms, nil},
		"the longer":        {withTrailer(script(waitFor(codes.Aborted, 2*time.Second), nil), pushback, "10"), 2001 * ms, nil},
		"too long":          {script(waitFor(codes.Unavailable, time.Hour)), 0, guard.ErrWaitTooLong},
		"negative":          {withTrailer(script(errDown), pushback, "-1"), 0, guard.ErrRetriedBelow},
		"malformed":         {withTrailer(script(errDown), pushback, "soon"), 0, guard.ErrRetriedBelow},
		"repeated":          {withTrailer(script(errDown), pushback, "1", pushback, "2"), 0, guard.ErrRetriedBelow},
		"on a lasting code": {withTrailer(script(errRetired), pushback, "1"), 0, errRetired},
	} {
		inBubble(t, name, func(r *rig) {
			start := time.Now()
			r.matches(r.plain(c.handle).guarded(guard.Policy{Backoff: guard.Backoff{Base: ms, Jitter: guard.NoJitter}}).call(r.Context(), get), c.want)
			r.equal("waited", time.Since(start), c.wait)
		})
	}
}

func TestAServiceConfigsRetriesDoNotMultiplyOurs(t *testing.T) {
	config := grpc.WithDefaultServiceConfig(`{"methodConfig": [{"name": [{}], "retryPolicy": {"maxAttempts": 5,
		"initialBackoff": "0.01s", "maxBackoff": "1s", "backoffMultiplier": 2, "retryableStatusCodes": ["UNAVAILABLE"]}}]}`)
	for method, runs := range map[string]int{get: 3, watch: 3, pay: 1} {
		inBubble(t, method, func(r *rig) {
			h := r.serve(script(errDown))
			_ = h.dial(config).call(r.Context(), method)
			r.ran(h, 5)
			_ = h.guarded(guard.Policy{}, config).call(r.Context(), method)
			r.ran(h, 5+runs)
		})
	}
}
