package fault

import "time"

// Verdict is everything that Staunch knows about an error. The zero Verdict
// is a success.
type Verdict struct {
	Kind  Kind
	Class Class

	// The public view: the only parts of an error that leave the process.
	Code    string
	Message string
	Status  int // over HTTP
	Data    map[string]string
	Fields  Fields

	// Transient says that trying again may help. Work is repeated only if it
	// is also idempotent or was not applied.
	Transient bool
	// RetryAfter is the least wait that was asked for.
	RetryAfter time.Duration
	// RetriesSpent says that a lower layer has done the retrying.
	RetriesSpent bool
	Effect       Effect
	Health       Health

	// Unmapped says that no rule knew the error.
	Unmapped bool
	// Rejection says that a local protection, such as an open breaker,
	// refused the work. Rejections come in floods, so they are logged in
	// summary.
	Rejection bool

	// knownBug says that a join holds a bug that is not merely unmapped.
	knownBug bool
	// ruledOut says that a mark has ruled out a retry.
	ruledOut bool
	// verbatim says that Message is not the code's, so no translation fits it.
	verbatim bool
}

// Refused reports whether a caller may be told that its request was not applied,
// which it takes as leave to send it again.
func (v *Verdict) Refused() bool { return v.Transient && v.Effect == WorkNotApplied }

// unexplained reports whether v is a bug only for want of a rule.
func (v *Verdict) unexplained() bool { return v.Unmapped && !v.knownBug }

// Class says whose concern an error is.
type Class uint8

// The classes, from the mildest to the gravest.
const (
	Success   Class = iota
	Cancelled       // the caller left
	Outcome         // expected: not found, declined
	Failure         // the world broke: the network, a dependency
	Bug             // our code broke: a panic, an unmapped error
)

// String returns the class's name in logs.
func (c Class) String() string {
	return [...]string{"success", "cancelled", "outcome", "failure", "bug"}[min(c, Bug)]
}

// Effect says what an error proves about side effects.
type Effect uint8

// The effects, from the weakest proof to the strongest.
const (
	// MayHaveApplied proves nothing.
	MayHaveApplied Effect = iota
	// CallNotApplied proves that the call that failed did nothing. The code
	// that made it may have made others before.
	CallNotApplied
	// WorkNotApplied is the word of the code that returned the error that it
	// did nothing at all; see [NotApplied].
	WorkNotApplied
)

// Health is what an error says about the dependency that returned it.
type Health uint8

// What a breaker counts.
const (
	Healthy Health = iota
	Uncounted
	Failing
)

func (c Class) health() Health {
	switch c {
	case Failure, Bug:
		return Failing
	case Cancelled:
		return Uncounted
	default:
		return Healthy
	}
}

// yieldsTo reports whether v may be given that meaning. An adapter that calls every
// error "storage failed" cannot know that its caller left, and that must not become
// an alarm.
func (v *Verdict) yieldsTo(meaning *Verdict) bool {
	return v.Class != Cancelled || meaning.Class != Failure
}

// translate gives v a new meaning, and keeps the facts about what happened.
func (v *Verdict) translate(to *Verdict) {
	cause := *v
	*v = *to
	v.Effect, v.RetryAfter, v.RetriesSpent = cause.Effect, cause.RetryAfter, cause.RetriesSpent
	// A broader name for an error does not make it worth, or safe, repeating.
	if v.ruledOut = cause.ruledOut || cause.Class == Failure && !cause.Transient; v.ruledOut {
		v.Transient = false
	}
	if v.Class == Failure && cause.Class == Failure {
		v.Health, v.Rejection = cause.Health, cause.Rejection
	}
	if v.Kind == cause.Kind {
		v.Fields = cause.Fields
	}
}

// join merges the verdict of an independent error into v.
func (v *Verdict) join(other *Verdict) {
	if v.Class == Success {
		*v = *other
		return
	}
	winner, loser := *v, *other
	if loser.Class > winner.Class {
		winner, loser = loser, winner
	}
	*v = winner
	v.Effect = min(winner.Effect, loser.Effect)
	v.RetryAfter = max(winner.RetryAfter, loser.RetryAfter)
	v.RetriesSpent = winner.RetriesSpent || loser.RetriesSpent
	if loser.Class == Cancelled {
		return // the echo of another error, with nothing to add
	}
	v.Transient = winner.Transient && loser.Transient
	v.ruledOut = winner.ruledOut || loser.ruledOut
	v.Unmapped = winner.Unmapped || loser.Unmapped
	v.knownBug = winner.Class == Bug && !winner.unexplained() || loser.Class == Bug && !loser.unexplained()
	v.Health = max(winner.Health, loser.Health)
	v.Rejection = winner.Rejection && (loser.Rejection || loser.Class < Failure)
	if winner.Kind == loser.Kind {
		v.Fields = winner.Fields.and(loser.Fields)
	}
}
