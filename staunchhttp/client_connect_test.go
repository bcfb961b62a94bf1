package staunchhttp_test

import (
	"context"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/staunch/staunch/fault"
	"github.com/staunch/staunch/guard"
	"github.com/staunch/staunch/staunchhttp"
)

func TestAWriteThatFoundNoConnectionIsRetriedAndNotApplied(t *testing.T) {
	fail := func(err error) func(context.Context) (net.Conn, error) {
		return func(context.Context) (net.Conn, error) { return nil, err }
	}
	for name, row := range map[string]struct {
		dial func(context.Context) (net.Conn, error)
		code string
	}{
		"refused":          {fail(&net.OpError{Op: "dial", Err: syscall.ECONNREFUSED}), "network_failure"},
		"no such host":     {fail(&net.DNSError{Err: "no such host", IsNotFound: true}), "network_failure"},
		"DNS timeout":      {fail(&net.DNSError{Err: "timeout", IsTimeout: true}), "timeout"},
		"a dialer's own":   {fail(errors.New("tunnel is down")), "network_failure"},
		"dial hangs":       {func(ctx context.Context) (net.Conn, error) { <-ctx.Done(); return nil, ctx.Err() }, "timeout"},
		"silent handshake": {func(context.Context) (net.Conn, error) { conn, _ := net.Pipe(); return conn, nil }, "timeout"},
	} {
		t.Run(name, func(t *testing.T) {
			dependencyTest(t, guard.Policy{}, func(t *testing.T, d *dependency) {
				d.base.TLSHandshakeTimeout = time.Second
				d.base.DialContext = func(ctx context.Context, _, _ string) (net.Conn, error) { return row.dial(ctx) }
				_, err := clientCall(d.Client, clientRequest(t, "POST", "https://dependency.invalid", strings.NewReader("pay")))
				clientWantError(t, err, guard.ErrAttemptsSpent)
				clientWantVerdict(t, err, row.code, fault.CallNotApplied)
				clientWant(t, "failures", d.failures(), 3)
			})
		})
	}
}

func TestTheDefaultBaseDoesNotRetryAFailedHandshake(t *testing.T) {
	plain, untrusted := httptest.NewServer(http.NotFoundHandler()), httptest.NewUnstartedServer(nil)
	defer plain.Close()
	untrusted.Config.ErrorLog = log.New(io.Discard, "", 0)
	untrusted.StartTLS()
	defer untrusted.Close()
	for _, url := range []string{untrusted.URL, "https://" + plain.Listener.Addr().String()} {
		g := clientGuard(t, guard.Policy{})
		_, err := clientCall(&http.Client{Transport: staunchhttp.Transport(g, nil)}, clientRequest(t, "GET", url, nil))
		clientWantVerdict(t, err, "tls_failure", fault.CallNotApplied)
		clientWant(t, "attempts", clientFailures(g), 1)
	}
}

func TestAMalformedRequestIsOurBug(t *testing.T) {
	for _, wrap := range clientBases {
		dependencyTest(t, guard.Policy{}, func(t *testing.T, d *dependency) {
			d.over(wrap(d.base))
			for _, req := range []*http.Request{
				d.request("GET", "/", nil, "X-Name", "two\nlines"),
				clientRequest(t, "GET", "ftp://dependency.invalid", nil),
				clientRequest(t, "GET", "http:///path", nil),
			} {
				_, err := clientCall(d.Client, req)
				clientWantVerdict(t, err, "internal", fault.CallNotApplied)
			}
			clientWant(t, "failures", d.failures(), 0)
		})
	}
}

func TestAForeignBasesErrorProvesNothing(t *testing.T) {
	dependencyTest(t, guard.Policy{}, func(t *testing.T, d *dependency) {
		d.base.RegisterProtocol("other", clientBase(func(*http.Request) (*http.Response, error) { return nil, errors.New("lost") }))
		_, err := clientCall(d.Client, clientRequest(t, "POST", "other://dependency.invalid", nil))
		clientWantVerdict(t, err, "network_failure", fault.MayHaveApplied)
	})
}

func TestAPanicInTheBaseFreesTheSlotAndTheBody(t *testing.T) {
	dependencyTest(t, guard.Policy{}, func(t *testing.T, d *dependency) {
		d.over(clientBase(func(*http.Request) (*http.Response, error) { panic("base") }))
		body := &clientBody{Reader: strings.NewReader("pay")}
		defer func() {
			clientWant(t, "panic", recover(), any("base"))
			body.wantClosedOnce(t)
		}()
		d.start(d.request("POST", "/", body))
	})
}

func TestTransportNeedsAGuard(t *testing.T) {
	defer func() { clientWant(t, "panicked", recover() != nil, true) }()
	staunchhttp.Transport(nil, nil)
}
