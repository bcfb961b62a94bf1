package staunchhttp

import (
	"context"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/staunch/staunch/guard"
)

// Transport sends requests through base under g; nil selects a base with a
// larger pool than http.DefaultTransport's.
//
// A request is repeated only if its method is idempotent, it has an
// Idempotency-Key and g's policy has HonoursKeys, or it provably was not applied.
// Only a safe method with no body and no key is hedged.
// As with any RoundTripper, an error status is a response: pass it to [Check].
func Transport(g *guard.Guard, base http.RoundTripper) http.RoundTripper {
	if g == nil {
		panic("staunchhttp: Transport needs a guard")
	}
	if base == nil {
		base = &http.Transport{
			Proxy:               http.ProxyFromEnvironment,
			DialContext:         (&net.Dialer{Timeout: 5 * time.Second}).DialContext,
			TLSHandshakeTimeout: 5 * time.Second,
			ForceAttemptHTTP2:   true,
			MaxIdleConns:        1024,
			MaxIdleConnsPerHost: 256,
			// Below the idle timeout of common load balancers, so that we close first.
			IdleConnTimeout:       30 * time.Second,
			ExpectContinueTimeout: time.Second,
			// Without pings, every call on a dead HTTP/2 connection times out.
			HTTP2: &http.HTTP2Config{SendPingTimeout: 30 * time.Second},
		}
	}
	return &transport{guard: g, base: base}
}

type transport struct {
	guard *guard.Guard
	base  http.RoundTripper
}

// transfer is how a response is to be read.
type transfer uint8

const (
	longTransfer transfer = iota + 1
	// wholeTransfer reads the body within the attempt, so that one which is
	// cut short can be retried.
	wholeTransfer
)

type transferKey struct{}

// LongTransfer marks the requests made under ctx as uploads or downloads that
// may take any time while they make progress. Event streams and upgrades need no
// mark.
func LongTransfer(ctx context.Context) context.Context {
	return context.WithValue(ctx, transferKey{}, longTransfer)
}

func (t *transport) RoundTrip(req *http.Request) (*http.Response, error) {
	out := outbound{transport: t, original: req}
	out.transfer, _ = req.Context().Value(transferKey{}).(transfer)
	exchange := guard.Exchange{
		Host:       req.URL.Host,
		Idempotent: idempotent(req.Method),
		Keyed:      strings.Trim(first(req.Header, headerKey), `" `) != "",
		Preceded:   followsWrite(req),
		Stream: out.transfer == longTransfer || first(req.Header, "Upgrade") != "" ||
			strings.Contains(first(req.Header, "Accept"), eventStreamType),
	}
	if req.Body != nil && req.Body != http.NoBody {
		out.body = newReplay(req, t.guard.Policy().MaxReplayBytes, exchange.Stream)
		exchange.Rewind = out.body.rewind
		defer out.body.finish()
	} else if safe(req.Method) && t.guard.Hedges() {
		// A loser may still read the request when its caller is free to reuse it.
		exchange.Safe, out.original = true, req.Clone(req.Context())
	}

	resp, err := guard.Open(req.Context(), t.guard, exchange, out.send)
	if err == nil {
		resp.Request = req
		return resp, nil
	}
	if resp == nil || !usable(resp) || req.Context().Err() != nil {
		if resp != nil {
			resp.Body.Close()
		}
		return nil, err
	}
	// http.Client may wrap the body, but leaves the request alone.
	resp.Request = req.WithContext(context.WithValue(req.Context(), callErrorKey{resp}, err))
	return resp, nil
}

// callErrorKey holds the error of all the attempts that ended in a response.
type callErrorKey struct{ resp *http.Response }

// CloseIdleConnections serves http.Client.
func (t *transport) CloseIdleConnections() {
	if base, ok := t.base.(interface{ CloseIdleConnections() }); ok {
		base.CloseIdleConnections()
	}
}

func safe(method string) bool {
	return method == "" || method == http.MethodGet || method == http.MethodHead || method == http.MethodOptions || method == http.MethodTrace
}

func idempotent(method string) bool {
	return safe(method) || method == http.MethodPut || method == http.MethodDelete
}

// followsWrite reports whether req is a redirect from a write, which may have
// been applied whatever becomes of req.
func followsWrite(req *http.Request) bool {
	for req != nil && req.Response != nil {
		if req = req.Response.Request; req == nil || !safe(req.Method) {
			return true
		}
	}
	return false
}
