package staunchgrpc_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/staunch/staunch/fault"
	"github.com/staunch/staunch/guard"
	"github.com/staunch/staunch/staunchgrpc"
)

func TestAForwardedRefusalDoesNotRepeatAWrite(t *testing.T) {
	eachShape(t, "", pay, export, func(r *rig, method string) {
		back := r.serve(script(fault.NotApplied(errBusy))).guarded(once)
		front := r.serve(func(ctx context.Context, _ grpc.ServerStream) error {
			var theirs metadata.MD
			err := back.call(ctx, pay, grpc.Trailer(&theirs))
			return errors.Join(err, grpc.SetTrailer(ctx, theirs))
		})
		r.equal("effect", r.verdict(front.guarded(guard.Policy{}).call(r.Context(), method)).Effect, fault.MayHaveApplied)
		r.ran(front, 1)
	})
}

func TestForwardedTrailersChangeNoAnswer(t *testing.T) {
	abort := staunchgrpc.Abort(codes.Unavailable, "Later.")
	for _, own := range []error{errNoOrder, errBusy, abort, fault.NotApplied(fault.RetryAfter(abort, time.Second))} {
		for retryable, pushback := range map[string]string{"true": "3600000", "false": "-1"} {
			eachShape(t, fmt.Sprint(own, pushback), pay, export, func(r *rig, method string) {
				answer := func(handle handler) fault.AnswerError {
					return *answerIn(r.serve(handle).guarded(once).call(r.sending("x-request-id", "ours"), method))
				}
				r.equal("answer", answer(withTrailer(script(own),
					"request-applied", "no", "retryable", retryable, "x-request-id", "theirs", "idempotent-replayed", "true",
					"grpc-retry-pushback-ms", pushback, "request-pushback-ms", pushback)), answer(script(own)))
			})
		}
	}
}

func TestSpentRetriesAreToldOnlyWhereACallerMightRetry(t *testing.T) {
	for own, want := range map[error]bool{errNoOrder: false, errBusy: true, errors.New("a bug"): true} {
		inBubble(t, own.Error(), func(r *rig) {
			back := r.plain(script(errDown)).guarded(guard.Policy{})
			err := r.serve(func(ctx context.Context, _ grpc.ServerStream) error {
				r.matches(back.call(ctx, get), guard.ErrAttemptsSpent)
				return own
			}).guarded(once).call(r.Context(), pay)
			r.equal("spent", answerIn(err).RetriesSpent, want)
		})
	}
}

func TestOnlyAStaunchServersStatusGetsItsKindsCode(t *testing.T) {
	eachShape(t, "", pay, export, func(r *rig, method string) {
		abort := script(staunchgrpc.Abort(codes.OutOfRange, "page 9 of 3"))
		r.equal("ours", answerIn(r.serve(abort).guarded(once).call(r.Context(), method)).Code, "out_of_range")
		r.equal("foreign", answerIn(r.plain(abort).guarded(once).call(r.Context(), method)).Code, "")
	})
}

func TestFieldCodesKeepTheirCase(t *testing.T) {
	inBubble(t, "", func(r *rig) {
		fields := fault.Fields{{Path: "a", Code: "TOO_LONG"}, {Path: "b", Code: "too_long"}, {Path: "c", Code: "tooLong"}}
		err := r.serve(script(&detailedError{fault.Detail{Fields: fields}})).guarded(once).call(r.Context(), pay)
		r.equal("fields", answerIn(err).Fields, fields)
	})
}

func TestABareCancellationIsABugWhileTheCallerWaits(t *testing.T) {
	for trust, want := range map[bool]string{false: "Internal ERROR", true: "Canceled DEBUG"} {
		eachShape(t, want, pay, export, func(r *rig, method string) {
			h := r.serveWith(&staunchgrpc.Options{TrustStatuses: trust}, script(status.Error(codes.Canceled, "the client connection is closing")))
			r.equal("result", fmt.Sprint(status.Code(h.dial().call(r.Context(), method)), " ", r.levels()), want)
		})
	}
}
