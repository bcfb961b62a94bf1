// Package mark lets Staunch's own packages tell the classifier what they know
// about an error, without making that a public way around the catalog.
package mark

import "time"

// Mark amends the verdict of its cause. An error type that embeds it is
// classified by the mark alone, whatever else it unwraps to.
type Mark struct { //nolint:errname // it amends an error
	Cause error
	// Reason, if set, is a sentinel that a catalog may have a rule for.
	Reason error
	// Code, if set, replaces the cause's meaning.
	Code Code
	// Kind, a fault.Kind, stands for that kind's general code.
	Kind uint8
	// Deliberate makes the error an expected outcome, whatever its kind.
	Deliberate bool
	// Message, if set, replaces the public message in every language.
	Message string

	Transient, Permanent bool
	Effect               Effect
	RetryAfter           time.Duration
	RetriesSpent         bool
	// Uncounted keeps the error out of every breaker's count.
	Uncounted bool
	// Rejection says that a local protection refused the work.
	Rejection bool
}

// Effect says how a mark changes what is known about side effects.
type Effect uint8

// The ways to change an effect.
const (
	KeepEffect Effect = iota
	MayHaveApplied
	CallNotApplied
	WorkNotApplied
	// Seal ends a unit of work: its claim to have done nothing becomes, for
	// the code around it, a fact about one call. A fact about just one of its
	// own calls proves nothing outside.
	Seal
	// Adopt makes a fact about one call the claim of the whole unit.
	Adopt
)

func (m *Mark) Error() string {
	if m.Cause == nil {
		return m.Code.Error()
	}
	return m.Cause.Error()
}

func (m *Mark) Unwrap() error { return m.Cause }

func (m *Mark) mark() *Mark { return m }

// Of returns the mark that err itself is or embeds, or nil.
func Of(err error) *Mark {
	if m, ok := err.(interface{ mark() *Mark }); ok {
		return m.mark()
	}
	return nil
}

// Foreign returns an error that the classifier knows in place of one from an
// adapter's library, or else nil. An adapter may set it at start-up.
var Foreign func(error) error
