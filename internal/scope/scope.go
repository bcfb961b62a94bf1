// Package scope carries what is known about a request from the transport that
// received it to the boundary that logs it and the clients that pass it on.
package scope

import (
	"context"
	"log/slog"
	"math/rand/v2"
	"sync/atomic"
	"time"
)

// Request does not change once its work has begun, but for its flags.
type Request struct {
	ID    string
	Trace Trace
	// Deadline is the one that a remote caller set, or zero.
	Deadline    time.Time
	Criticality int8
	// RetriesSpent says that a guard has given up on a call of this request. It
	// reaches the caller even if the handler drops that call's error.
	RetriesSpent atomic.Bool
	// Failed says that a boundary has dealt with a failure or bug of this request.
	Failed atomic.Bool
	// Transport is nil for work that no transport received.
	Transport Transport
}

// Transport is what a boundary asks of the server that received a request.
type Transport interface {
	// Describe returns what a log record may say about the request.
	Describe() []slog.Attr
	// Incomparable reports whether the time that the request has taken cannot be
	// held against its operation's usual one, as during an upload or a stream.
	Incomparable() bool
	// Abort reports whether a panic is the transport's own signal to drop the
	// connection, and if so heeds it.
	Abort(panicked any) bool
}

// UnloggedError is one that a boundary counts as its unit's result, and leaves to
// the transport to have logged.
type UnloggedError struct{ Cause error }

func (e *UnloggedError) Error() string { return e.Cause.Error() }
func (e *UnloggedError) Unwrap() error { return e.Cause }

// Key is the context key of a *Request.
type Key struct{}

// From returns the request that ctx belongs to, or nil.
func From(ctx context.Context) *Request {
	r, _ := ctx.Value(Key{}).(*Request)
	return r
}

// With returns a context that belongs to r.
func With(ctx context.Context, r *Request) context.Context {
	return context.WithValue(ctx, Key{}, r)
}

// Ended is ctx.Err, without the moment between a deadline and its timer in
// which a socket has already timed out but the context has not.
func Ended(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if deadline, ok := ctx.Deadline(); ok && time.Until(deadline) <= 0 {
		return context.DeadlineExceeded
	}
	return nil
}

// HasRemoteDeadline reports whether ctx's deadline is the one that its request
// came with, and not the program's own.
func HasRemoteDeadline(ctx context.Context) bool {
	deadline, ok := ctx.Deadline()
	request := From(ctx)
	return ok && request != nil && deadline.Equal(request.Deadline)
}

// NewID returns 100 random bits, in an alphabet without look-alikes so that
// people can read an id aloud.
func NewID() string {
	const alphabet = "0123456789abcdefghjkmnpqrstvwxyz"
	var id [20]byte
	high, low := rand.Uint64(), rand.Uint64()
	for i := range 10 {
		id[i], id[i+10] = alphabet[high&31], alphabet[low&31]
		high, low = high>>5, low>>5
	}
	return string(id[:])
}
