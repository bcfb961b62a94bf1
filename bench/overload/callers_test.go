package overload

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"strconv"
	"time"
)

// newRequest returns a request to copy. It tells of the deadline, unless that is 0.
func newRequest(url string, deadline time.Duration) *http.Request {
	r := must(http.NewRequest(http.MethodGet, url, http.NoBody))
	if deadline > 0 {
		r.Header.Set("Request-Timeout-Ms", strconv.FormatInt(deadline.Milliseconds(), 10))
	}
	return r
}

const workURL = "http://service.test/work"

// within returns the context of a caller that hangs up at the deadline, or
// never if that is 0.
func within(deadline time.Duration) (context.Context, context.CancelFunc) {
	if deadline == 0 {
		return context.Background(), func() {}
	}
	return context.WithTimeout(context.Background(), deadline)
}

// serve passes a request straight to a handler, and returns the status.
func serve(handler http.Handler, r *http.Request, deadline time.Duration) int {
	ctx, cancel := within(deadline)
	defer cancel()
	w := &recorder{header: http.Header{}, status: http.StatusOK}
	handler.ServeHTTP(w, r.WithContext(ctx))
	return w.status
}

// send passes a request to a client, and reports whether it succeeded.
func send(transport http.RoundTripper, r *http.Request, deadline time.Duration) bool {
	ctx, cancel := within(deadline)
	defer cancel()
	resp, err := transport.RoundTrip(r.WithContext(ctx))
	if err != nil {
		return false
	}
	defer resp.Body.Close()
	_, err = io.Copy(io.Discard, resp.Body)
	return err == nil && resp.StatusCode == http.StatusOK
}

// recorder is a response that costs less than httptest's.
type recorder struct {
	header http.Header
	status int
	body   *bytes.Buffer // nil if nobody will read it
}

func (r *recorder) Header() http.Header    { return r.header }
func (r *recorder) WriteHeader(status int) { r.status = status }
func (r *recorder) Flush()                 {}

func (r *recorder) Write(p []byte) (int, error) {
	if r.body == nil {
		return len(p), nil
	}
	return r.body.Write(p)
}

// link stands in for the network. As over a socket, only headers and hanging up
// reach the handler, which runs on after its caller has left.
type link struct {
	*world
	handler http.Handler
}

func (l link) RoundTrip(r *http.Request) (*http.Response, error) {
	if err := r.Context().Err(); err != nil {
		return nil, err
	}
	ctx, hangUp := context.WithCancel(context.Background())
	defer hangUp()
	inbound, answered := r.WithContext(ctx), make(chan struct{})
	w := &recorder{header: http.Header{}, status: http.StatusOK, body: new(bytes.Buffer)}
	l.spawn(func() {
		l.handler.ServeHTTP(w, inbound)
		close(answered)
	})
	select {
	case <-answered:
		return &http.Response{StatusCode: w.status, Header: w.header, Body: io.NopCloser(w.body), ContentLength: int64(w.body.Len()), Request: r}, nil
	case <-r.Context().Done():
		return nil, r.Context().Err()
	}
}
