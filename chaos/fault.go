package chaos

import (
	"fmt"
	"math"
	"net/http"
	"time"
)

// A Fault is what goes wrong with one call. The zero Fault lets the call pass.
// Its methods return changed copies, so a Fault can be shared and reused.
type Fault struct {
	kind      kind
	delay     time.Duration
	afterWork bool
	repeats   int // plays in a Script after the first; negative for no play at all

	err        error
	panicValue any
	keepBytes  int64
	status     int
	header     http.Header
	body       string
}

type kind uint8

const (
	kindPass kind = iota
	kindError
	kindStatus
	kindHang
	kindRefuse
	kindReset
	kindCut
	kindPanic
)

// Pass lets the call through untouched.
func Pass() Fault { return Fault{} }

// Latency lets the call through after d. It is short for Pass().Delayed(d).
func Latency(d time.Duration) Fault { return Pass().Delayed(d) }

// Error fails the call with err; a [Handler] answers 500, without err's text.
// It panics if err is nil.
func Error(err error) Fault {
	if err == nil {
		panic("chaos: Error needs a non-nil error")
	}
	return Fault{kind: kindError, err: err}
}

// Status answers with an HTTP status; a [Func] returns a plain error that names it.
// It panics unless code is a final status, from 200 to 599.
func Status(code int) Fault {
	if code < 200 || code > 599 {
		panic(fmt.Sprintf("chaos: Status needs a code from 200 to 599, got %d", code))
	}
	return Fault{kind: kindStatus, status: code}
}

// Hang gives no answer until the call's context ends.
func Hang() Fault { return Fault{kind: kindHang} }

// Refuse fails as a closed port does, which proves that nothing was sent: with a
// [*net.OpError] whose Op is "dial", wrapping ECONNREFUSED. A [Handler] has already
// accepted the connection, and resets it instead.
func Refuse() Fault { return Fault{kind: kindRefuse} }

// Reset breaks the connection before the work is done, though the caller cannot
// know that: it gets a [*net.OpError] whose Op is "read", wrapping ECONNRESET.
func Reset() Fault { return Fault{kind: kindReset} }

// LoseResponse lets the work run to its end, then drops the answer and breaks the
// connection. It is short for Reset().AfterWork().
func LoseResponse() Fault { return Reset().AfterWork() }

// CutBody delivers the status, the headers and n bytes of the real response, and
// then fails with [io.ErrUnexpectedEOF]. A body of at most n bytes arrives whole.
// A [Func] runs, and returns that error in place of its result.
func CutBody(n int64) Fault { return Fault{kind: kindCut, keepBytes: max(n, 0)} }

// Panic panics with value, on the goroutine of the call.
func Panic(value any) Fault { return Fault{kind: kindPanic, panicValue: value} }

// Delayed waits for d before anything else happens. If the call's context ends
// first, the call ends as after [Hang], with the work not done.
func (f Fault) Delayed(d time.Duration) Fault {
	f.delay = d
	return f
}

// AfterWork runs the real call to its end and discards the result before the fault
// strikes. So Hang().AfterWork() is a response lost to a timeout, and
// Status(502).AfterWork() is one lost by a gateway.
//
// It changes nothing for [Pass], [Latency] and [CutBody], which do the work anyway,
// or for [Refuse], which promises that none was done.
func (f Fault) AfterWork() Fault {
	f.afterWork = f.kind != kindPass && f.kind != kindCut && f.kind != kindRefuse
	return f
}

// WithHeader adds a header, such as Retry-After, to the answer of a [Status].
func (f Fault) WithHeader(name, value string) Fault {
	f.header = cloneHeader(f.header)
	f.header.Add(name, value)
	return f
}

// WithBody sets the body of the answer of a [Status], which is otherwise empty.
func (f Fault) WithBody(body string) Fault {
	f.body = body
	return f
}

// Times makes a [Script] play the fault for n calls in a row.
func (f Fault) Times(n int) Fault {
	f.repeats = max(n, 0) - 1
	return f
}

// Forever makes a [Script] play the fault until [Script.Set] replaces it.
func (f Fault) Forever() Fault { return f.Times(math.MaxInt) }

// cloneHeader never returns nil, unlike [http.Header.Clone].
func cloneHeader(h http.Header) http.Header {
	if h == nil {
		return http.Header{}
	}
	return h.Clone()
}
