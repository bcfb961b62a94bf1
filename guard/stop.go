package guard

import (
	"context"
	"fmt"

	"github.com/staunch/staunch/fault"
	"github.com/staunch/staunch/internal/mark"
	"github.com/staunch/staunch/internal/scope"
)

// stop ends the call with the last attempt's error.
func (c *call) stop(reason error) error {
	f := c.failed
	if reason == nil && !c.single && c.attempts == 1 && f.verdict.Effect == fault.MayHaveApplied {
		return f.err // there is nothing to add
	}
	return c.stopError(reason, f.err)
}

func (c *call) reject(rejection *stopError) error {
	switch {
	case c.failed != nil:
		return c.stop(rejection.Reason)
	case c.mayHaveApplied:
		amended := *rejection
		amended.Effect = mark.MayHaveApplied
		return &amended
	default:
		return rejection
	}
}

// abandon ends a call whose caller has left.
func (c *call) abandon() error {
	reason, meaning := whyLeft(c.ctx)
	f := c.failed
	if f != nil && !f.abandoned && f.verdict.Kind == fault.DeadlineExceeded {
		return c.stopError(reason, f.err) // it had hung before the caller left
	}
	err := c.stopError(reason, meaning)
	err.Uncounted, err.Permanent = true, err.Permanent || f != nil && f.permanent
	return err
}

// whyLeft returns an ended context's error with its cause, and without. Only the
// latter is classified: what a cause means is for the context's owner to say.
func whyLeft(ctx context.Context) (reason, meaning error) {
	ended := scope.Ended(ctx)
	if cause := context.Cause(ctx); cause != nil && cause != ended { //nolint:errorlint // Cause returns the very error if there is no other
		return fmt.Errorf("%w (%w)", ended, cause), ended
	}
	return ended, ended
}

func (c *call) stopError(reason, meaning error) *stopError {
	err := &stopError{dependency: c.guard.name, attempts: c.attempts}
	err.Reason, err.Cause, err.Effect = reason, meaning, mark.CallNotApplied
	if c.mayHaveApplied {
		err.Effect = mark.MayHaveApplied
	}
	if c.failed != nil {
		err.last = c.failed.err
		// A policy of one attempt leaves the retrying to the layers above.
		err.RetriesSpent = reason != nil && c.policy.MaxAttempts != 1
		err.Permanent = reason != nil && c.lostWrite()
	}
	return err
}

// lostWrite reports whether the last attempt was a request that is not safe to
// repeat, may have been applied, and got no answer. To call that retryable would
// invite our own caller to do what we would not.
func (c *call) lostWrite() bool {
	f := c.failed
	code := mark.Code(f.verdict.Code)
	return c.single && !c.repeatable && !c.notApplied() &&
		(f.abandoned || code == mark.NetworkFailure || code == mark.Timeout) && !mark.Find(f.err, isAnswer)
}

func isAnswer(err error) bool {
	_, ok := err.(*fault.AnswerError) //nolint:errorlint // Find walks the chain
	return ok
}
