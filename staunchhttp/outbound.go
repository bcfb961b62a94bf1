package staunchhttp

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/http/httptrace"
	"regexp"
	"time"

	"github.com/staunch/staunch/fault"
	"github.com/staunch/staunch/guard"
	"github.com/staunch/staunch/internal/backoff"
	"github.com/staunch/staunch/internal/mark"
	"github.com/staunch/staunch/internal/scope"
)

// outbound is one request, over all its attempts.
type outbound struct {
	*transport
	original *http.Request
	body     *replay // nil if there is none
	transfer transfer
}

// send makes one attempt. For an error status it returns both the response and
// an error.
func (o *outbound) send(attempt *guard.Attempt) (*http.Response, error) {
	resp, err := o.deliver(attempt)
	if err != nil {
		return nil, err
	}
	if resp.Body == nil { // http.Client allows this of a RoundTripper
		resp.Body = http.NoBody
	}
	if resp.StatusCode >= http.StatusBadRequest {
		start, _ := holdBody(attempt, resp, maxErrorBody) // the status is the answer, even if the body breaks off
		return resp, readAnswer(resp, start)
	}
	if o.transfer == wholeTransfer {
		if _, err := holdBody(attempt, resp, maxJSONResponse); err != nil {
			return nil, err
		}
		return resp, nil
	}
	if o.transfer == longTransfer || resp.StatusCode == http.StatusSwitchingProtocols || mediaType(resp.Header) == eventStreamType {
		attempt.Stream()
	}
	hold(attempt, resp, nil)
	return resp, nil
}

// maxTurnedAway bounds how often one attempt moves to another connection.
const maxTurnedAway = 3

// deliver gets the request to the dependency once. A connection that turns it
// away unread, as a full or retiring HTTP/2 one does, is no failed attempt.
func (o *outbound) deliver(attempt *guard.Attempt) (*http.Response, error) {
	for turnedAway := 0; ; turnedAway++ {
		wire := newWire(attempt, o.base, o.original)
		req := o.original.WithContext(httptrace.WithClientTrace(attempt, &wire.trace))
		req.Header = outboundHeader(attempt, o.original.Header, &wire.timeout)
		// With no way to rewind, net/http cannot resend a body behind our back.
		req.GetBody = nil
		if o.body != nil {
			body, err := o.body.open(attempt)
			if err != nil {
				return nil, ourFault(fmt.Errorf("get the request body again: %w", err), mark.CallNotApplied)
			}
			req.Body = body
		}
		resp, err := o.base.RoundTrip(req)
		if err == nil {
			return resp, nil
		}
		again := turnedAway < maxTurnedAway && attempt.Err() == nil && wire.state().traced && says(err, unprocessed)
		if !again || o.body != nil && !o.body.rewind() {
			return nil, o.explain(attempt, wire, err)
		}
		// A new HTTP/2 connection takes on too much until the server's limit arrives.
		if pause := [maxTurnedAway]time.Duration{0, 20 * time.Millisecond, 100 * time.Millisecond}[turnedAway]; pause > 0 {
			backoff.Sleep(attempt, backoff.Between(pause, 2*pause))
		}
	}
}

// outboundHeader adds the time left, the criticality and the ids.
func outboundHeader(ctx context.Context, original http.Header, timeout *[1]string) http.Header {
	h := make(http.Header, len(original)+4)
	maps.Copy(h, original)
	if deadline, ok := ctx.Deadline(); ok {
		left := time.Until(deadline)
		if given, ok := parseCount(first(h, headerTimeout), time.Millisecond); !ok || left < given {
			timeout[0] = formatCount(left, time.Millisecond)
			h[headerTimeout] = timeout[:]
		}
	}
	request := scope.From(ctx)
	// Within a request the header may be a copy of our caller's, so it can only lower.
	given := first(h, headerCriticality)
	if c := scope.AcceptCriticality(scope.Criticality(ctx), given, func() bool { return request == nil }); c != 0 || given != "" {
		h[headerCriticality] = []string{scope.CriticalityName(c)}
	}
	if request == nil {
		return h
	}
	if h[headerRequestID] == nil {
		h[headerRequestID] = []string{request.ID}
	}
	if trace := request.Trace; trace.Parent != "" && h[headerTraceparent] == nil {
		h[headerTraceparent] = []string{trace.Parent}
		if trace.State != "" {
			h[headerTracestate] = []string{trace.State}
		}
	}
	return h
}

// explain marks a failed round trip with how far it got.
func (o *outbound) explain(attempt *guard.Attempt, wire *wire, err error) error {
	state := wire.state()
	effect := mark.MayHaveApplied
	switch {
	case state.resendStopped:
		return &mark.Mark{Cause: errConnectionLost, Code: mark.NetworkFailure, Effect: effect, Uncounted: state.http2 && state.sends == 1} // most likely turned away
	case !state.traced && says(err, malformed):
		return ourFault(err, mark.CallNotApplied)
	case !state.traced:
		effect = mark.KeepEffect // the base is not net/http, so only its error can tell
	case !state.connected, says(err, unprocessed):
		effect = mark.CallNotApplied
	}
	if o.body != nil && (o.body.broken() || says(err, wrongLength)) && attempt.Err() == nil {
		return ourFault(err, effect)
	}
	return networkError(attempt, err, effect)
}

var errConnectionLost = errors.New("connection lost before the response")

// net/http tells us these things in words alone. Should the words change, the
// error merely becomes a network failure that may have been applied.
var (
	// unprocessed proves that the server did not start on the request: it said so
	// over HTTP/2, or its connection was found unusable before we wrote to it.
	unprocessed = regexp.MustCompile(`^http2: Transport: cannot retry err \[[^]]*(graceful shutdown GOAWAY|REFUSED_STREAM)` +
		`|^http: server closed idle connection$|^readLoopPeekFailLocked: |^net/http: cannot rewind body after connection loss$`)
	malformed   = regexp.MustCompile(`^(net/http: invalid |unsupported protocol scheme |http: no Host in request URL)`)
	wrongLength = regexp.MustCompile(`^(http: ContentLength=\d+ with Body length |http2: request body larger than specified)`)
)

// says reports whether any error of a chain has those words, since a base may
// wrap what net/http returns.
func says(err error, words *regexp.Regexp) bool {
	for ; err != nil; err = errors.Unwrap(err) {
		if words.MatchString(err.Error()) {
			return true
		}
	}
	return false
}

// ourFault marks an error that the dependency had no part in.
func ourFault(err error, effect mark.Effect) error {
	return &mark.Mark{Cause: err, Effect: effect, Permanent: true, Uncounted: true}
}

// networkError marks an error of the connection, where net/http gave it no type.
func networkError(ctx context.Context, err error, effect mark.Effect) error {
	m := &mark.Mark{Cause: err, Effect: effect}
	if ctx.Err() == nil && builtinErrors.Classify(ctx, err).Unmapped {
		m.Code = mark.NetworkFailure
		if timeout, ok := errors.AsType[net.Error](err); ok && timeout.Timeout() {
			m.Code = mark.Timeout
		}
	}
	return m
}

var builtinErrors *fault.Catalog
