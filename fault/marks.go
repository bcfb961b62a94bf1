package fault

import (
	"time"

	"github.com/staunch/staunch/internal/mark"
)

// Transient marks err as one that trying again may cure. An error that no
// rule knows becomes a failure instead of a bug.
//
// Like every mark, it keeps err's text and chain, and returns nil for nil.
func Transient(err error) error { return marked(mark.Mark{Cause: err, Transient: true}) }

// Permanent marks err as one that trying again cannot cure.
func Permanent(err error) error { return marked(mark.Mark{Cause: err, Permanent: true}) }

// RetryAfter marks err as transient, and asks for at least this wait.
func RetryAfter(err error, wait time.Duration) error {
	return marked(mark.Mark{Cause: err, Transient: true, RetryAfter: wait})
}

// NotApplied is the word of a handler or guarded function that it has changed
// nothing, so that running it again is safe even if it is not idempotent. The
// claim ends at the guard or boundary that ran the function.
func NotApplied(err error) error { return marked(mark.Mark{Cause: err, Effect: mark.WorkNotApplied}) }

// FirstCall says that nothing was changed before the call that returned err.
// If err proves that this call was not applied, as a refused connection does,
// the result is as from [NotApplied]; otherwise it changes nothing.
func FirstCall(err error) error { return marked(mark.Mark{Cause: err, Effect: mark.Adopt}) }

func marked(m mark.Mark) error {
	if m.Cause == nil {
		return nil
	}
	return &m
}

func (c *Catalog) amend(v *Verdict, m *mark.Mark) {
	switch {
	case m.Code != "":
		v.translate(c.builtin(m.Code))
	case m.Kind != 0:
		v.translate(c.builtin(kinds[m.Kind].code))
	case m.Transient && v.unexplained():
		v.translate(c.builtin(mark.Unavailable))
	}
	if m.Message != "" {
		v.Message, v.verbatim = m.Message, true
	}
	if m.Deliberate && v.Class > Outcome {
		v.Class, v.Health = Outcome, Healthy
	}
	if m.Transient && (v.Class == Outcome || v.Class == Failure) {
		v.Transient, v.ruledOut = true, false
	}
	if m.Permanent {
		v.Transient, v.ruledOut = false, true
	}
	if m.Uncounted {
		v.Health = Uncounted
	}
	v.RetryAfter = max(v.RetryAfter, m.RetryAfter)
	v.RetriesSpent = v.RetriesSpent || m.RetriesSpent
	v.Rejection = v.Rejection || m.Rejection
	v.Effect = amendEffect(v.Effect, m.Effect)
}

func amendEffect(effect Effect, change mark.Effect) Effect {
	switch {
	case change == mark.CallNotApplied, change == mark.Seal && effect == WorkNotApplied:
		return CallNotApplied
	case change == mark.MayHaveApplied, change == mark.Seal:
		return MayHaveApplied
	case change == mark.WorkNotApplied, change == mark.Adopt && effect == CallNotApplied:
		return WorkNotApplied
	default:
		return effect
	}
}
