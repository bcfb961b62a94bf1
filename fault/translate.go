package fault

import "github.com/staunch/staunch/internal/mark"

// Translate gives cause the meaning of sentinel, which the catalog should know.
// The result reads "sentinel: cause" and matches both. It keeps the cause's effect
// and wait.
//
// It returns nil for a nil cause, and cause itself for a nil sentinel.
func Translate(cause, sentinel error) error {
	if cause == nil || sentinel == nil {
		return cause
	}
	return &translatedError{mark.Mark{Cause: cause}, sentinel}
}

// translatedError embeds a mark so that its two parts count as one story.
type translatedError struct {
	mark.Mark
	sentinel error
}

func (e *translatedError) Error() string   { return e.sentinel.Error() + ": " + e.Cause.Error() }
func (e *translatedError) Unwrap() []error { return []error{e.sentinel, e.Cause} }

func (w *walk) classifyTranslated(e *translatedError, v *Verdict) {
	var meaning Verdict
	w.classify(e.sentinel, &meaning)
	if w.classify(e.Cause, v); !v.yieldsTo(&meaning) {
		return
	}
	own := meaning.Fields
	meaning.Fields = nil
	v.translate(&meaning)
	v.Fields, v.RetryAfter = own.and(v.Fields), max(v.RetryAfter, meaning.RetryAfter)
}
