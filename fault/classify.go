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
	if c == nil {
		c = builtinCatalog
	}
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

//nolint:errorlint // this is the walk that errors.As would do
func (w *walk) classify(err error, v *Verdict) {
	if w.visits++; err == nil || w.visits > mark.MaxVisits {
		*v = w.unmapped()
		return
	}
	if m := mark.Of(err); m != nil {
		w.classify(m.Cause, v)
		w.amend(v, m)
		return
	}
	switch e := err.(type) {
	case *PanicError:
		*v = *w.builtin(mark.Internal)
		v.Health = Uncounted
		return
	case *AnswerError:
		*v = w.answered(e)
	case interface{ Unwrap() error }:
		w.classify(e.Unwrap(), v)
	case interface{ Unwrap() []error }:
		w.classifyAll(e.Unwrap(), mark.IsMultiWrap(err), v)
	default:
		*v = w.unmapped()
	}
	if !w.applyRule(err, v) {
		w.applyBuiltin(err, v)
	}
}

func (w *walk) classifyAll(errs []error, mayTranslate bool, v *Verdict) {
	var translation error
	*v = Verdict{}
	for _, err := range errs {
		if err == nil {
			continue
		}
		var part Verdict
		if mayTranslate && translation == nil && w.applyRule(err, &part) {
			translation = err
			continue
		}
		w.classify(err, &part)
		v.join(&part)
		if w.visits > mark.MaxVisits {
			break
		}
	}
	if translation != nil {
		w.applyRule(translation, v)
	} else if v.Class == Success {
		*v = w.unmapped()
	}
}

// applyRule translates v if a rule matches err itself.
func (w *walk) applyRule(err error, v *Verdict) bool {
	for i := range w.rules {
		rule := &w.rules[i]
		if rule.as == nil {
			if isItself(err, rule.target) {
				v.translate(rule.verdict)
				return true
			}
		} else if detail, ok := rule.as(err); ok {
			v.translate(rule.verdict)
			v.Data, v.Fields = detail.Data, detail.Fields.bounded()
			v.RetryAfter = max(v.RetryAfter, detail.RetryAfter)
			if detail.Message != "" {
				v.Message = redact.Text(detail.Message)
			}
			return true
		}
	}
	switch e := err.(type) { //nolint:errorlint // the classifier walks the chain
	case mark.Code:
		v.translate(w.builtin(e))
	case *fieldsError:
		v.translate(w.builtin(mark.InvalidArgument))
		v.Fields = e.fields
	default:
		return false
	}
	return true
}
