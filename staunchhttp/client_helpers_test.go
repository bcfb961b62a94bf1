package staunchhttp_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/staunch/staunch/chaos"
	"github.com/staunch/staunch/fault"
	"github.com/staunch/staunch/guard"
	"github.com/staunch/staunch/internal/testkit"
	"github.com/staunch/staunch/staunchhttp"
)

// dependencyURL is never resolved: every dependency's base dials in memory.
const dependencyURL = "http://dependency.invalid"

// dependency is a real server in virtual time, and a guarded client of it.
type dependency struct {
	*http.Client
	t      *testing.T
	guard  *guard.Guard
	base   *http.Transport
	server *http.Server
	script chaos.Script
	// handler answers what the script lets through. Default: "ok".
	handler           http.HandlerFunc
	runs, dials, open atomic.Int32

	mu       sync.Mutex
	received []dependencyRequest
}

type dependencyRequest struct {
	header http.Header
	body   string
}

// dependencyTest runs test in a bubble, and checks that it leaves no slot taken.
func dependencyTest(t *testing.T, policy guard.Policy, test func(*testing.T, *dependency)) {
	dependencyTestOver(t, "HTTP/1.1", policy, test)
}

// dependencyTestBoth is dependencyTest over each version of the protocol.
func dependencyTestBoth(t *testing.T, policy guard.Policy, test func(*testing.T, *dependency)) {
	for _, protocol := range []string{"HTTP/1.1", "h2c"} {
		t.Run(protocol, func(t *testing.T) { dependencyTestOver(t, protocol, policy, test) })
	}
}

func dependencyTestOver(t *testing.T, protocol string, policy guard.Policy, test func(*testing.T, *dependency)) {
	synctest.Test(t, func(t *testing.T) {
		d := &dependency{t: t, guard: clientGuard(t, policy)}
		pipes := testkit.NewPipes()
		var protocols http.Protocols
		protocols.SetHTTP1(protocol != "h2c")
		protocols.SetUnencryptedHTTP2(protocol == "h2c")
		d.server = &http.Server{Handler: d, Protocols: &protocols, ErrorLog: log.New(io.Discard, "", 0), ConnState: func(_ net.Conn, state http.ConnState) {
			d.open.Add(map[http.ConnState]int32{http.StateNew: 1, http.StateClosed: -1, http.StateHijacked: -1}[state])
		}}
		go func() { _ = d.server.Serve(pipes) }()
		d.base = &http.Transport{Protocols: &protocols, MaxIdleConnsPerHost: 16, DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			d.dials.Add(1)
			return pipes.Dial(ctx, network, address)
		}}
		d.over(d.base)
		defer d.server.Close() //nolint:errcheck // pipes close without fail
		defer d.base.CloseIdleConnections()
		test(t, d)
		synctest.Wait()
		clientWant(t, "attempts left in flight", d.guard.Stats().InFlight, 0)
	})
}

func (d *dependency) over(base http.RoundTripper) {
	d.Client = &http.Client{Transport: staunchhttp.Transport(d.guard, base)}
}

func (d *dependency) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path != "/unread" {
		body, _ := io.ReadAll(r.Body)
		d.mu.Lock()
		d.received = append(d.received, dependencyRequest{r.Header, string(body)})
		d.mu.Unlock()
	}
	chaos.Handler(&d.script, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		d.runs.Add(1)
		if d.handler == nil {
			fmt.Fprint(w, "ok")
			return
		}
		d.handler(w, r)
	})).ServeHTTP(w, r)
}

func (d *dependency) requests() []dependencyRequest {
	synctest.Wait()
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.received
}

func (d *dependency) request(method, path string, body io.Reader, header ...string) *http.Request {
	return clientRequest(d.t, method, dependencyURL+path, body, header...)
}

func (d *dependency) get() (string, error) { return clientCall(d.Client, d.request("GET", "/", nil)) }

func (d *dependency) post(header ...string) (string, error) {
	return clientCall(d.Client, d.request("POST", "/", strings.NewReader("pay"), header...))
}

func (d *dependency) start(req *http.Request) *http.Response {
	d.t.Helper()
	resp, err := d.Do(req)
	if err != nil {
		d.t.Fatal(err)
	}
	return resp
}

func (d *dependency) failures() int { return clientFailures(d.guard) }

func clientFailures(g *guard.Guard) (n int) {
	for _, host := range g.Stats().Hosts {
		n += host.Failures
	}
	return n
}

func clientGuard(t testing.TB, policy guard.Policy) *guard.Guard {
	g, err := guard.New(guard.Config{Name: "payments", Policy: policy, Logger: new(testkit.Log).Logger()})
	if err != nil {
		t.Fatal(err)
	}
	return g
}

func clientRequest(t *testing.T, method, url string, body io.Reader, header ...string) *http.Request {
	req, err := http.NewRequestWithContext(t.Context(), method, url, body)
	if err != nil {
		t.Fatal(err)
	}
	for i := 0; i < len(header); i += 2 {
		req.Header.Set(header[i], header[i+1])
	}
	return req
}

// clientCall does what a careful caller would.
func clientCall(client *http.Client, req *http.Request) (string, error) {
	resp, err := client.Do(req)
	if err != nil {
		return "", err
	}
	if err := staunchhttp.Check(resp); err != nil {
		return "", err
	}
	body, err := io.ReadAll(resp.Body)
	return string(body), cmp.Or(err, resp.Body.Close())
}

func clientVerdict(err error) fault.Verdict {
	return (*fault.Catalog)(nil).Classify(context.Background(), err)
}

func clientWant[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

// clientWantError checks that err matches every target; a nil one means no error.
func clientWantError(t *testing.T, err error, targets ...error) {
	t.Helper()
	for _, target := range targets {
		if !errors.Is(err, target) {
			t.Errorf("got error %v, want %v", err, target)
		}
	}
}

func clientWantVerdict(t *testing.T, err error, code string, effect fault.Effect) {
	t.Helper()
	if v := clientVerdict(err); v.Code != code || v.Effect != effect {
		t.Errorf("got %q with effect %d, want %q with effect %d: %v", v.Code, v.Effect, code, effect, err)
	}
}

type clientBase func(*http.Request) (*http.Response, error)

func (f clientBase) RoundTrip(req *http.Request) (*http.Response, error) { return f(req) }

// clientWrapped is middleware as tracing libraries write it.
func clientWrapped(base http.RoundTripper) http.RoundTripper {
	return clientBase(func(req *http.Request) (*http.Response, error) {
		resp, err := base.RoundTrip(req.Clone(req.Context()))
		if err != nil {
			return nil, fmt.Errorf("traced: %w", err)
		}
		return resp, nil
	})
}

var clientBases = map[string]func(http.RoundTripper) http.RoundTripper{
	"bare":    func(base http.RoundTripper) http.RoundTripper { return base },
	"wrapped": clientWrapped,
}

// clientBody can be read only once, and counts how often it is closed.
type clientBody struct {
	io.Reader
	closes atomic.Int32
}

func (b *clientBody) Close() error {
	b.closes.Add(1)
	if closer, ok := b.Reader.(io.Closer); ok {
		return closer.Close()
	}
	return nil
}

func (b *clientBody) wantClosedOnce(t *testing.T) {
	t.Helper()
	synctest.Wait()
	clientWant(t, "closes of the body", b.closes.Load(), 1)
}

func clientProblem(status int, document string) chaos.Fault {
	return chaos.Status(status).WithHeader("Content-Type", "application/problem+json").WithBody(document)
}
