package main

import (
	"context"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strconv"
	"time"

	"github.com/staunch/staunch/guard"
	"github.com/staunch/staunch/staunchhttp"
)

type httpLayers func(http.Handler, http.RoundTripper) (http.Handler, http.RoundTripper)

func overHTTP(name string, layers httpLayers) contender {
	return contender{name, func(cleanup func(func())) func() bool {
		mux := http.NewServeMux()
		mux.HandleFunc("GET /ping", func(http.ResponseWriter, *http.Request) {})
		base := &http.Transport{MaxIdleConnsPerHost: 256}
		handler, transport := layers(mux, base)
		server, client := httptest.NewServer(handler), &http.Client{Transport: transport}
		cleanup(server.Close)
		cleanup(base.CloseIdleConnections)
		address := server.URL + "/ping"
		return func() bool {
			resp := must(client.Get(address)) //nolint:bodyclose // on the next line
			defer resp.Body.Close()
			must(io.Copy(io.Discard, resp.Body))
			return resp.StatusCode == http.StatusOK
		}
	}}
}

func newID() string { return strconv.FormatUint(rand.Uint64(), 36) }

type idKey struct{}

// minimalServer and minimalClient are the least that a team would write: an id,
// the deadline, and a timeout at each end.
func minimalServer(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		timeout := 30 * time.Second
		if ms, err := strconv.Atoi(r.Header.Get("Request-Timeout-Ms")); err == nil {
			timeout = min(timeout, time.Duration(ms)*time.Millisecond)
		}
		id := r.Header.Get("X-Request-Id")
		ctx, cancel := context.WithTimeout(context.WithValue(r.Context(), idKey{}, id), timeout)
		defer cancel()
		w.Header().Set("X-Request-Id", id)
		next.ServeHTTP(w, r.WithContext(ctx))
	})
}

type minimalClient struct{ base http.RoundTripper }

func (c minimalClient) RoundTrip(req *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithTimeout(req.Context(), 10*time.Second)
	req = req.Clone(ctx)
	deadline, _ := ctx.Deadline()
	req.Header.Set("Request-Timeout-Ms", strconv.FormatInt(time.Until(deadline).Milliseconds(), 10))
	req.Header.Set("X-Request-Id", newID())
	resp, err := c.base.RoundTrip(req)
	if err != nil {
		cancel()
		return nil, err
	}
	resp.Body = cancelOnClose{resp.Body, cancel}
	return resp, nil
}

type cancelOnClose struct {
	io.ReadCloser
	cancel context.CancelFunc
}

func (b cancelOnClose) Close() error {
	defer b.cancel()
	return b.ReadCloser.Close()
}

var httpMiddleware = row{
	name: "HTTP middleware, both ends, on loopback", versus: "minimal, by hand", atLeast: 0.9, callers: 8,
	contenders: []contender{
		overHTTP("Staunch", func(h http.Handler, base http.RoundTripper) (http.Handler, http.RoundTripper) {
			svc := quietService()
			return staunchhttp.Server(svc, h, nil), staunchhttp.Transport(must(svc.Guard("peer", guard.Policy{})), base)
		}),
		overHTTP("minimal, by hand", func(h http.Handler, base http.RoundTripper) (http.Handler, http.RoundTripper) {
			return minimalServer(h), minimalClient{base}
		}),
		overHTTP("bare net/http", func(h http.Handler, base http.RoundTripper) (http.Handler, http.RoundTripper) { return h, base }),
	},
}
