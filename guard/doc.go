// Package guard protects the calls to one dependency.
//
// Timeouts, retries, a breaker and a bulkhead undo each other when they are
// stacked in the wrong order, or disagree about what an error means. A [Guard]
// reads one verdict from package fault, and applies them in one order:
//
//	fallback → total deadline → retry or hedge, within a budget → breaker → throttle →
//	rate limit → bulkhead → attempt timeout → the call
//
// Work is repeated only if its error is transient, and it is idempotent
// ([CallIdempotent]) or was not applied ([Call]).
//
// [Send] and [Open] are for writing a client for a protocol. Those for HTTP and
// gRPC are in staunchhttp and staunchgrpc.
package guard
