package fault_test

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"syscall"
	"testing"
	"time"
)

func get(ctx context.Context, client *http.Client, url string) error {
	defer client.CloseIdleConnections()
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	resp, err := client.Do(req)
	if err != nil {
		return err
	}
	return resp.Body.Close()
}

func plainClient() *http.Client { return &http.Client{Transport: &http.Transport{}} }

func server(t *testing.T, handle http.HandlerFunc) *httptest.Server {
	s := httptest.NewUnstartedServer(handle)
	s.Config.ErrorLog = log.New(io.Discard, "", 0)
	t.Cleanup(s.Close)
	return s
}

func TestRealNetworkErrorsAreKnown(t *testing.T) {
	ctx, hangUp := context.WithCancel(t.Context())
	defer hangUp()
	s := server(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/leave":
			hangUp()
			fallthrough
		case "/hang":
			<-r.Context().Done()
			return
		}
		conn, _, err := http.NewResponseController(w).Hijack()
		if err != nil {
			t.Error(err)
			return
		}
		defer conn.Close()
		switch r.URL.Path {
		case "/reset":
			_ = conn.(*net.TCPConn).SetLinger(0)
		case "/cut":
			fmt.Fprint(conn, "HTTP/1.1 200 OK\r\nContent-Type: text/plain\r\n")
		}
	})
	s.Start()
	address := s.Listener.Addr().String()
	impatient := plainClient()
	impatient.Timeout = 10 * time.Millisecond

	conn, err := net.Dial("tcp", address)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Now())
	_, timedOut := conn.Read(make([]byte, 1))
	// Our own end of that connection holds a port on which nobody listens.
	_, refused := net.Dial("tcp", conn.LocalAddr().String())
	_, noPort := net.Dial("tcp", "127.0.0.1")
	_, inUse := net.Listen("tcp", address)

	const broken = "network_failure failure transient"
	cases{
		"refused":         {refused, broken + " call-not-applied"},
		"reset":           {get(ctx, plainClient(), s.URL+"/reset"), broken},
		"closed":          {get(ctx, plainClient(), s.URL+"/close"), broken},
		"headers cut":     {get(ctx, plainClient(), s.URL+"/cut"), broken},
		"socket deadline": {timedOut, "timeout failure transient"},
		"client timeout":  {get(ctx, impatient, s.URL+"/hang"), "timeout failure transient"},
		"not TLS":         {get(ctx, plainClient(), "https://"+address), "tls_failure failure"},
		"bad address":     {noPort, unmapped + " call-not-applied"},
		"address in use":  {inUse, unmapped},
		"bad URL":         {get(ctx, plainClient(), "gopher://"+address), unmapped},
	}.run(t, ctx)
	cases{"caller left": {get(ctx, plainClient(), s.URL+"/leave"), left}}.run(t, ctx)
}

func TestRealTLSErrorsArePermanent(t *testing.T) {
	s := server(t, http.NotFound)
	s.TLS = &tls.Config{MinVersion: tls.VersionTLS13}
	s.StartTLS()
	with := func(change func(*tls.Config)) error {
		transport := s.Client().Transport.(*http.Transport).Clone()
		change(transport.TLSClientConfig)
		return get(t.Context(), &http.Client{Transport: transport}, s.URL)
	}
	const unverified = "tls_failure failure call-not-applied"
	cases{
		"unknown authority": {with(func(c *tls.Config) { c.RootCAs = x509.NewCertPool() }), unverified},
		"wrong name":        {with(func(c *tls.Config) { c.ServerName = "other.test" }), unverified},
		"expired":           {with(func(c *tls.Config) { c.Time = func() time.Time { return time.Now().AddDate(200, 0, 0) } }), unverified},
		"alert":             {with(func(c *tls.Config) { c.MaxVersion = tls.VersionTLS12 }), "tls_failure failure"},
	}.run(t, t.Context())
}

func TestAFailedLookupSentNothing(t *testing.T) {
	lookUp := func(dial func() (net.Conn, error)) error {
		resolver := net.Resolver{PreferGo: true, Dial: func(context.Context, string, string) (net.Conn, error) { return dial() }}
		_, err := resolver.LookupHost(t.Context(), "payments.test.")
		return err
	}
	noSuchHost := func() (net.Conn, error) {
		client, conn := net.Pipe()
		go func() {
			defer conn.Close()
			query := make([]byte, 512)
			if n, err := conn.Read(query); err == nil {
				query[4], query[5] = 0x81, 0x83 // after the length and id: a response, NXDOMAIN
				_, _ = conn.Write(query[:n])
			}
		}()
		return client, nil
	}
	cases{
		"no such host": {lookUp(noSuchHost), "network_failure failure transient call-not-applied"},
		"no resolver":  {lookUp(func() (net.Conn, error) { return nil, errRefused }), "network_failure failure transient call-not-applied"},
		"timeout":      {lookUp(func() (net.Conn, error) { return nil, os.ErrDeadlineExceeded }), "timeout failure transient call-not-applied"},
	}.run(t, t.Context())
}

func TestOtherStandardErrors(t *testing.T) {
	cases{
		"unsupported":        {wrap(errors.ErrUnsupported), "unimplemented outcome"},
		"failed system call": {syscall.ENOSYS, unmapped},
		"ETIMEDOUT":          {syscall.ETIMEDOUT, "timeout failure transient"},
		"large body":         {&http.MaxBytesError{}, "request_too_large outcome"},
		"a bare EOF":         {io.EOF, unmapped},
	}.run(t, t.Context())
}
