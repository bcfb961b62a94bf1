package fault

import (
	"context"

	"github.com/staunch/staunch/internal/mark"
	"github.com/staunch/staunch/redact"
)

// Classify returns the verdict on err. ctx is the context of the work that
// returned it, which tells a caller who left from a cancellation of our own.
//
// It visits at most 1,000 errors; what lies beyond counts as unmapped, as does
// an error whose methods or rule panic.
func (c *Catalog) Classify(ctx context.Context, err error) (v Verdict) {
	if err == nil {
		return Verdict{}
	}
	c = c.orBuiltin()
	defer func() {
		// Usually a nil pointer inside an error. Classification runs where
		// nothing is left to recover, and the error is logged as a bug anyway.
		if recover() != nil {
			v = c.unmapped()
		}
	}()
	w := walk{Catalog: c, ctx: ctx}
	w.classify(err, &v)
	if !v.Transient {
		v.RetryAfter = 0
	}
	return v
}

// walk classifies one error from its leaves up, so that outer errors have the
// last word.
type walk struct {
	*Catalog
	ctx    context.Context
	visits int
}

func (w *walk) classify(err error, v *Verdict) {
	if w.visits++; err == nil || w.visits > mark.MaxVisits {
		*v = w.unmapped()
		return
	}
	if m := mark.Of(err); m != nil {
		if translated, ok := err.(*translatedError); ok { //nolint:errorlint // this is the walk that errors.As would do
			w.classifyTranslated(translated, v)
			return
		}
		w.classify(m.Cause, v)
		w.amend(v, m)
		if m.Reason != nil {
			if rule := w.ruleFor(m.Reason); rule != nil {
				rule.apply(m.Reason, v)
			}
		}
		return
	}
	if _, ok := err.(*PanicError); ok { //nolint:errorlint // this is the walk that errors.As would do
		*v = *w.builtin(mark.Internal)
		v.Health = Uncounted
		return
	}
	if !w.classifyContent(err, v) {
		*v = w.unmapped()
	}
	if rule := w.ruleFor(err); rule != nil {
		rule.apply(err, v)
	} else {
		w.applyBuiltin(err, v)
	}
}

// classifyContent judges what err holds, and reports whether it holds anything.
func (w *walk) classifyContent(err error, v *Verdict) bool {
	if answer, ok := err.(*AnswerError); ok { //nolint:errorlint // the classifier walks the chain
		*v = w.answered(answer)
		return true
	}
	one, several := mark.Causes(err)
	if one != nil {
		w.classify(one, v)
		return true
	}
	if len(several) == 0 && mark.Foreign != nil {
		if known := mark.Foreign(err); known != nil {
			w.classify(known, v)
			return true
		}
	}
	return len(several) > 0 && w.classifyAll(several, mark.IsMultiWrap(err), v)
}

func (w *walk) classifyAll(errs []error, mayTranslate bool, v *Verdict) bool {
	var (
		name        error
		translation *compiledRule
		part        Verdict
	)
	*v = Verdict{}
	for _, err := range errs {
		if err == nil {
			continue
		}
		if mayTranslate && translation == nil {
			if name, translation = err, w.ruleFor(err); translation != nil {
				if w.classifyContent(err, &part) {
					v.join(&part)
				}
				continue
			}
		}
		// One part past the limit is unmapped, and stands for the rest.
		last := w.visits >= mark.MaxVisits
		w.classify(err, &part)
		if v.join(&part); last {
			break
		}
	}
	if translation != nil {
		translation.apply(name, v)
	}
	return v.Class != Success
}

// ruleFor returns the rule that matches err itself, or nil.
func (c *Catalog) ruleFor(err error) *compiledRule {
	for i := range c.rules {
		if c.rules[i].matches(err) {
			return &c.rules[i]
		}
	}
	switch e := err.(type) { //nolint:errorlint // the classifier walks the chain
	case mark.Code:
		return &compiledRule{verdict: c.builtin(e)}
	case *fieldsError:
		return &compiledRule{Rule: Rule{detail: detailOfFields}, verdict: c.builtin(mark.InvalidArgument)}
	}
	return nil
}

// apply translates v, the verdict on what err holds.
func (r *compiledRule) apply(err error, v *Verdict) {
	if !v.yieldsTo(r.verdict) {
		return
	}
	v.translate(r.verdict)
	if r.detail == nil {
		return
	}
	detail := r.detail(err)
	v.Data, v.Fields = detail.Data, detail.Fields.bounded().and(v.Fields)
	v.RetryAfter = max(v.RetryAfter, detail.RetryAfter)
	if detail.Message != "" {
		v.Message = redact.Text(detail.Message)
	} else {
		v.Message = fill(v.Message, v.Data)
	}
}
