package staunchgrpc_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/staunch/staunch/fault"
	"github.com/staunch/staunch/guard"
)

func TestWhatADependencysAnswerMeans(t *testing.T) {
	type meaning struct {
		code      string
		transient bool
		effect    fault.Effect
		health    fault.Health
	}
	declined := meaning{"internal", false, fault.CallNotApplied, fault.Healthy}
	for _, c := range []struct {
		code    codes.Code
		trailer []string
		want    meaning
	}{
		{codes.Unavailable, []string{"request-applied", "no"}, meaning{"dependency_unavailable", true, fault.CallNotApplied, fault.Uncounted}},
		{codes.ResourceExhausted, nil, meaning{"dependency_unavailable", true, fault.MayHaveApplied, fault.Uncounted}},
		{codes.Aborted, nil, meaning{"dependency_unavailable", true, fault.MayHaveApplied, fault.Uncounted}},
		{codes.Unavailable, nil, meaning{"dependency_unavailable", true, fault.MayHaveApplied, fault.Failing}},
		{codes.DeadlineExceeded, nil, meaning{"timeout", true, fault.MayHaveApplied, fault.Failing}},
		{codes.Unavailable, []string{"retryable", "false"}, meaning{"dependency_unavailable", false, fault.MayHaveApplied, fault.Failing}},
		{codes.Internal, nil, meaning{"dependency_failed", false, fault.MayHaveApplied, fault.Failing}},
		{codes.Unknown, nil, meaning{"dependency_failed", false, fault.MayHaveApplied, fault.Failing}},
		{codes.DataLoss, nil, meaning{"dependency_failed", false, fault.MayHaveApplied, fault.Failing}},
		{codes.Canceled, nil, meaning{"dependency_unavailable", false, fault.MayHaveApplied, fault.Uncounted}},
		{codes.Unavailable, []string{"idempotent-replayed", "true"}, meaning{"dependency_unavailable", false, fault.MayHaveApplied, fault.Uncounted}},
		{codes.InvalidArgument, nil, declined}, {codes.NotFound, nil, declined}, {codes.AlreadyExists, nil, declined},
		{codes.PermissionDenied, nil, declined}, {codes.FailedPrecondition, nil, declined}, {codes.OutOfRange, nil, declined},
		{codes.Unimplemented, nil, declined}, {codes.Unauthenticated, nil, declined},
	} {
		eachShape(t, fmt.Sprint(c.code, c.trailer), get, watch, func(r *rig, method string) {
			sent := status.Error(c.code, "theirs")
			h := r.plain(withTrailer(script(sent), c.trailer...))
			conn := h.guarded(guard.Policy{})
			err := conn.call(r.Context(), method)
			v := r.verdict(err)
			r.equal("meaning", meaning{v.Code, v.Transient, v.Effect, v.Health}, c.want)
			r.equal("unmapped", v.Unmapped, c.want == declined)
			r.equal("code", status.Code(err), c.code)
			r.matches(err, sent)
			r.ran(h, map[bool]int{false: 1, true: 3}[c.want.transient])
			r.equal("counted", conn.health().Failures > 0, c.want.health == fault.Failing)
		})
	}
}

func TestAStaunchClientGetsAStaunchServersVerdict(t *testing.T) {
	d := fault.Detail{Data: map[string]string{"available": "3.50"}, Fields: fault.Fields{{Path: "sum", Code: "too_big", Message: "Too big."}, {Code: "tooLate"}}}
	for name, c := range map[string]struct {
		err  error
		want fault.AnswerError
	}{
		"details": {&detailedError{d}, fault.AnswerError{Code: "insufficient_funds", Message: "Not enough funds.", Data: d.Data, Fields: d.Fields}},
		"refusal": {fault.NotApplied(fault.RetryAfter(errBusy, time.Second)), fault.AnswerError{
			Code: "order_busy", Message: "This cannot be done in the current state.", Transient: true, RetryAfter: time.Second, Refused: true,
		}},
	} {
		eachShape(t, name, pay, export, func(r *rig, method string) {
			want := c.want
			want.Kind, want.RequestID = fault.FailedPrecondition, "id"
			r.equal("answer", *answerIn(r.serve(script(c.err)).guarded(once).call(r.sending("x-request-id", "id"), method)), want)
		})
	}
}

func TestOurOwnMistakesAreNeitherRetriedNorHeldAgainstTheHost(t *testing.T) {
	for name, c := range map[string]struct {
		request, tenant string
		option          grpc.CallOption
		code            codes.Code
	}{
		"invalid text":       {"\xff", "a", grpc.EmptyCallOption{}, codes.Internal},
		"invalid metadata":   {"", "\n", grpc.EmptyCallOption{}, codes.Internal},
		"request too large":  {"12345", "a", grpc.MaxCallSendMsgSize(4), codes.ResourceExhausted},
		"response too large": {"12345", "a", grpc.MaxCallRecvMsgSize(4), codes.ResourceExhausted},
	} {
		eachShape(t, name, get, watch, func(r *rig, method string) {
			conn := r.plain(echo).guarded(guard.Policy{})
			_, err := conn.exchange(r.sending("tenant", c.tenant), method, c.request, c.option)
			r.equal("code", status.Code(err), c.code)
			r.equal("transient", r.verdict(err).Transient, false)
			r.equal("failures", conn.health().Failures, 0)
		})
	}
}

func TestALocalRejectionIsUnavailableAndNotApplied(t *testing.T) {
	eachShape(t, "", pay, export, func(r *rig, method string) {
		h := r.plain(script(errDown))
		conn := h.guarded(guard.Policy{})
		for range 20 {
			_ = conn.call(r.Context(), method)
		}
		err := conn.call(r.Context(), method)
		r.matches(err, guard.ErrBreakerOpen)
		r.equal("code", status.Code(err), codes.Unavailable)
		r.equal("effect", r.verdict(err).Effect, fault.CallNotApplied)
		r.ran(h, 20)
	})
}

func TestImpatientCallersCauseNoErrorAndOpenNoBreaker(t *testing.T) {
	eachShape(t, "", get, watch, func(r *rig, method string) {
		back := r.serve(hang).guarded(guard.Policy{})
		front := r.serve(func(ctx context.Context, _ grpc.ServerStream) error { return back.call(ctx, method) }).guarded(guard.Policy{})
		for range 30 {
			err := front.call(r.within(ms), method)
			r.equal("code", status.Code(err), codes.DeadlineExceeded)
			r.matches(err, context.DeadlineExceeded)
			ctx, hangUp := context.WithCancel(r.Context())
			time.AfterFunc(ms, hangUp)
			err = front.call(ctx, method)
			r.equal("code", status.Code(err), codes.Canceled)
			r.matches(err, context.Canceled)
		}
		r.equal("logged", r.levels(), strings.TrimSpace(strings.Repeat("DEBUG ", 120)))
		r.equal("failures", front.health().Failures+back.health().Failures, 0)
	})
}

func TestAHungHostOpensTheBreakerThoughCallersLeaveFirst(t *testing.T) {
	inBubble(t, "", func(r *rig) {
		conn := r.plain(hang).guarded(guard.Policy{})
		for range 20 {
			_ = conn.call(r.within(400*ms), get)
		}
		r.equal("breaker", conn.health().State, guard.BreakerOpen)
	})
}

func TestAnotherInterceptorsErrorKeepsItsMeaning(t *testing.T) {
	for own, code := range map[error]codes.Code{errNoOrder: codes.Unknown, context.DeadlineExceeded: codes.DeadlineExceeded} {
		eachShape(t, code.String(), pay, export, func(r *rig, method string) {
			err := r.plain(echo).guarded(once,
				grpc.WithChainUnaryInterceptor(func(context.Context, string, any, any, *grpc.ClientConn, grpc.UnaryInvoker, ...grpc.CallOption) error {
					return own
				}),
				grpc.WithChainStreamInterceptor(func(context.Context, *grpc.StreamDesc, *grpc.ClientConn, string, grpc.Streamer, ...grpc.CallOption) (grpc.ClientStream, error) {
					return nil, own
				})).call(r.Context(), method)
			r.equal("kept", errors.Is(err, own), true)
			r.equal("code", status.Code(err), code)
			r.equal("verdict", r.verdict(err).Code, r.verdict(own).Code)
		})
	}
}

func TestARequestThatIsNoProtobufMessageIsNotTakenForUnsent(t *testing.T) {
	inBubble(t, "", func(r *rig) {
		err := r.plain(echo).guarded(once).Invoke(r.Context(), pay, "another codec's", new(text))
		r.equal("result", []any{status.Code(err), r.verdict(err).Effect}, []any{codes.Internal, fault.MayHaveApplied})
	})
}
