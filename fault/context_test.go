package fault_test

import (
	"context"
	"testing"
	"time"

	"github.com/staunch/staunch/internal/mark"
	"github.com/staunch/staunch/internal/scope"
)

const left = "cancelled cancelled uncounted"

func TestAContextErrorDependsOnWhoseContextEnded(t *testing.T) {
	cases{
		"we cancelled":   {wrap(context.Canceled), "internal bug"},
		"our time limit": {wrap(context.DeadlineExceeded), "timeout failure transient"},
	}.run(t, t.Context())
	cases{
		"hung up":              {wrap(context.Canceled), left},
		"broke a socket":       {errReset, left},
		"a bug is still a bug": {errStrange, unmapped},
	}.run(t, cancelled())

	deadline := time.Now().Add(-time.Second)
	expired, cancel := context.WithDeadline(t.Context(), deadline)
	defer cancel()
	cases{"the program's deadline": {expired.Err(), "timeout failure transient"}}.run(t, expired)
	cases{"a remote caller's": {expired.Err(), left}}.run(t, scope.With(expired, &scope.Request{Deadline: deadline}))
	cases{"ours, before theirs": {expired.Err(), "timeout failure transient"}}.run(t, scope.With(expired, &scope.Request{Deadline: deadline.Add(time.Hour)}))
}

func TestAContextsCauseStandsForItsError(t *testing.T) {
	for _, tc := range []struct {
		cause, err error
		want       string
	}{
		{errStrange, wrap(errStrange), left},
		{mark.Timeout, context.Canceled, "timeout failure transient"},
		{listError{errStrange}, listError{errStrange}, unmapped},
	} {
		ctx, cancel := context.WithCancelCause(t.Context())
		cancel(tc.cause)
		cases{tc.cause.Error(): {tc.err, tc.want}}.run(t, ctx)
	}
}
