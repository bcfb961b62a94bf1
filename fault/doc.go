// Package fault decides, once, what an error means.
//
// A handler, a retry loop, a breaker and a logger each need to know something
// about an error. When each guesses for itself they disagree: a "not found"
// opens the breaker, a timeout repeats a payment, a driver's text reaches a
// client. Here one function, [Catalog.Classify], turns an error into a
// [Verdict], and everything else only reads the verdict.
//
// Domain code keeps plain sentinels and error types and imports nothing from
// here. A [Catalog] maps them to stable codes and safe messages. Context,
// network, DNS and TLS errors are known already. Any other error is a bug: its
// caller sees a neutral message, and its log record says unmapped=true.
//
// Code next to a dependency adds what only it knows with [Transient],
// [Permanent], [RetryAfter], [NotApplied] and [FirstCall].
//
// # Which error wins
//
// In a chain, the outermost error that has a rule wins, so a translation beats
// its cause. So does a catalogued error passed directly to a fmt.Errorf with
// several %w verbs, as in fmt.Errorf("%w: %w", ErrDeclined, cause). Only a
// cancellation is not translated into a failure.
//
// Among independent errors, as from errors.Join, a bug beats a failure, a
// failure an outcome, and an outcome a cancellation; among equals the first
// wins. The whole is transient, or not applied, only if every part is.
package fault
