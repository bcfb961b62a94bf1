package chaos

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
)

// Transport returns base with the plan's faults applied to its requests. A nil
// base means [http.DefaultTransport].
//
// Only a pass, [CutBody] and a fault [Fault.AfterWork] send the request. If base
// then fails, its error is returned, since the work may not have been done.
func Transport(plan Plan, base http.RoundTripper) http.RoundTripper {
	if base == nil {
		base = http.DefaultTransport
	}
	return &transport{plan: plan, base: base}
}

type transport struct {
	plan Plan
	base http.RoundTripper
}

func (t *transport) RoundTrip(req *http.Request) (*http.Response, error) {
	ctx := req.Context()
	fault := t.plan.Next()
	if !fault.wait(ctx) || ctx.Err() != nil {
		closeBody(req)
		return nil, context.Cause(ctx) // as net/http does
	}

	switch {
	case fault.kind == kindPass:
		return t.base.RoundTrip(req)
	case fault.kind == kindCut:
		return t.cut(req, fault.keepBytes)
	case fault.afterWork:
		if err := t.discard(req); err != nil {
			return nil, err
		}
	default:
		closeBody(req)
	}

	if fault.kind == kindStatus {
		return fault.response(req), nil
	}
	err := fault.strike(ctx)
	if fault.kind == kindHang {
		err = context.Cause(ctx)
	}
	return nil, err
}

// CloseIdleConnections lets [http.Client.CloseIdleConnections] reach base.
func (t *transport) CloseIdleConnections() {
	if base, ok := t.base.(interface{ CloseIdleConnections() }); ok {
		base.CloseIdleConnections()
	}
}

// discard reads the response to its end, because hanging up sooner would cancel
// a handler that is still working.
func (t *transport) discard(req *http.Request) error {
	resp, err := t.base.RoundTrip(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusSwitchingProtocols { // an upgrade has no end to wait for
		_, err = io.Copy(io.Discard, resp.Body)
	}
	return err
}

func (t *transport) cut(req *http.Request, keep int64) (*http.Response, error) {
	resp, err := t.base.RoundTrip(req)
	if err == nil && resp.StatusCode != http.StatusSwitchingProtocols { // an upgrade's body must stay writable
		resp.Body = &cutReader{ReadCloser: resp.Body, left: keep}
	}
	return resp, err
}

// A cutReader fails once its body proves to be longer than what is left.
type cutReader struct {
	io.ReadCloser
	left int64 // negative once cut
}

func (r *cutReader) Read(p []byte) (int, error) {
	if r.left < 0 {
		return 0, io.ErrUnexpectedEOF
	}
	n, err := r.ReadCloser.Read(p)
	if r.left -= int64(n); r.left < 0 {
		return n + int(r.left), io.ErrUnexpectedEOF
	}
	return n, err
}

// response is what a client would get from a server that answered with the status.
func (f Fault) response(req *http.Request) *http.Response {
	resp := &http.Response{
		Status:     strings.TrimSpace(fmt.Sprintf("%d %s", f.status, http.StatusText(f.status))),
		StatusCode: f.status,
		Proto:      "HTTP/1.1",
		ProtoMajor: 1,
		ProtoMinor: 1,
		Header:     cloneHeader(f.header),
		Body:       http.NoBody,
		Request:    req,
	}
	if f.body != "" && f.status != http.StatusNoContent && f.status != http.StatusNotModified {
		resp.ContentLength = int64(len(f.body))
		if req.Method != http.MethodHead {
			resp.Body = io.NopCloser(strings.NewReader(f.body))
		}
	}
	return resp
}

func closeBody(req *http.Request) {
	if req.Body != nil {
		req.Body.Close()
	}
}
