package staunchhttp_test

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/staunch/staunch"
	"github.com/staunch/staunch/internal/testkit"
	"github.com/staunch/staunch/staunchhttp"
)

// run serves under the service's run loop, until stop is called.
func (s *served) run(server *http.Server, listener net.Listener) (stop func() error) {
	server.Protocols = s.protocols()
	ctx, cancel := context.WithCancel(s.t.Context())
	result := make(chan error, 1)
	go func() { result <- s.svc.Run(ctx, staunchhttp.Serve(s.svc, server, listener)) }()
	return func() error { cancel(); return <-result }
}

func (s *served) runHandler(fn staunchhttp.HandlerFunc) (stop func() error) {
	return s.run(&http.Server{Handler: staunchhttp.Server(s.svc, fn, nil)}, s.pipes)
}

func (s *served) getLater() <-chan servedAnswer {
	answer := make(chan servedAnswer, 1)
	go func() { answer <- s.get("/") }()
	synctest.Wait()
	return answer
}

func TestServedDrainFinishesRequestsAndRefusesNewOnes(t *testing.T) {
	servedOverBoth(t, func(t *testing.T, s *served) {
		stop := s.runHandler(func(_ http.ResponseWriter, r *http.Request) error {
			time.Sleep(10 * time.Second)
			return r.Context().Err()
		})
		answer := s.getLater()
		serverCheck(t, stop())
		s.wantOK(<-answer, "")
		s.wantAborted(s.get("/"))
	})
}

func TestServedRequestThatOutlivesTheDrainGetsA503(t *testing.T) {
	type key struct{}
	for _, base := range []func(net.Listener) context.Context{nil, func(net.Listener) context.Context { return context.WithValue(context.Background(), key{}, 1) }} {
		servedOverBoth(t, func(t *testing.T, s *served) {
			stop := s.run(&http.Server{BaseContext: base, Handler: staunchhttp.Server(s.svc, staunchhttp.HandlerFunc(func(w http.ResponseWriter, r *http.Request) error {
				if (r.Context().Value(key{}) != nil) != (base != nil) {
					t.Error("the base context was lost")
				}
				return serverAwaitingContext(w, r)
			}), nil)}, s.pipes)
			answer := s.getLater()
			if err := stop(); !errors.Is(err, context.DeadlineExceeded) {
				t.Errorf("Run = %v", err)
			}
			s.wantProblem(<-answer, 503, "unavailable")
			s.wantRecord("ERROR", "unavailable")
		})
	}
}

func TestServedRequestThatIgnoresItsContextCannotHoldTheDrain(t *testing.T) {
	servedOverBoth(t, func(t *testing.T, s *served) {
		release := make(chan struct{})
		defer close(release)
		stop := s.runHandler(func(http.ResponseWriter, *http.Request) error { <-release; return nil })
		answer := s.getLater()
		if err := stop(); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("Run = %v", err)
		}
		s.wantAborted(<-answer)
	})
}

func TestServedDrainWaitsForAHijackedConnection(t *testing.T) {
	servedOver(t, "HTTP1", func(t *testing.T, s *served) {
		finished := false
		stop := s.runHandler(func(w http.ResponseWriter, _ *http.Request) error {
			conn, _, _ := w.(http.Hijacker).Hijack()
			<-s.svc.Draining()
			time.Sleep(5 * time.Second)
			finished = true
			return conn.Close()
		})
		s.getLater()
		if err := stop(); err != nil || !finished {
			t.Errorf("Run = %v, finished = %v", err, finished)
		}
	})
}

func TestServedHijackedConnectionThatOutlivesTheDrainIsClosed(t *testing.T) {
	servedOver(t, "HTTP1", func(t *testing.T, s *served) {
		finished := false
		stop := s.runHandler(func(w http.ResponseWriter, _ *http.Request) error {
			conn, _, _ := w.(http.Hijacker).Hijack()
			_, _ = io.ReadAll(conn)
			finished = true
			return nil
		})
		s.getLater()
		if err := stop(); !errors.Is(err, context.DeadlineExceeded) || !finished {
			t.Errorf("Run = %v, finished = %v", err, finished)
		}
	})
}

func TestServedReadinessFailsWhileTheServerStillAnswers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := servedWith(t, false, staunch.Config{DrainDelay: 5 * time.Second})
		stop := s.run(&http.Server{Handler: staunchhttp.Readiness(s.svc)}, s.pipes)
		synctest.Wait()
		s.wantOK(s.get("/"), "ready\n")
		stopped := make(chan error)
		go func() { stopped <- stop() }()
		time.Sleep(4 * time.Second)
		if answer := s.get("/"); answer.status != http.StatusServiceUnavailable {
			t.Errorf("got %v", answer)
		}
		serverCheck(t, <-stopped)
	})
}

func TestServedSlowHeadersAndIdleConnectionsAreClosed(t *testing.T) {
	for request, want := range map[string]time.Duration{"GET / HTTP/1.1\r\n": 10 * time.Second, "GET / HTTP/1.1\r\nHost: a\r\n\r\n": 2 * time.Minute} {
		servedOver(t, "HTTP1", func(t *testing.T, s *served) {
			stop, start := s.runHandler(serverReturning(nil)), time.Now()
			if _, err := io.ReadAll(s.dial(request)); err != nil || time.Since(start) != want {
				t.Errorf("closed after %v, want %v: %v", time.Since(start), want, err)
			}
			serverCheck(t, stop())
		})
	}
}

func TestServersOwnErrorLogIsRedacted(t *testing.T) {
	servedOverBoth(t, func(t *testing.T, s *served) {
		stop := s.run(&http.Server{Handler: http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(serverDSN) })}, s.pipes)
		s.wantAborted(s.get("/"))
		serverCheck(t, stop())
		if records := s.log.Where("level", "WARN"); len(records) != 1 || !strings.Contains(records[0].Text("msg"), "db.internal") || strings.Contains(s.log.String(), serverPassword) {
			t.Errorf("log:\n%s", s.log)
		}
	})
}

func TestServerThatCannotServeIsFatal(t *testing.T) {
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	serverCheck(t, err)
	defer taken.Close()
	closed := &http.Server{Addr: "127.0.0.1:0"}
	serverCheck(t, closed.Close())
	for want, server := range map[string]*http.Server{
		"needs an Addr": {},
		"bind":          {Addr: taken.Addr().String()},
		`run "http"`:    {Addr: "127.0.0.1:0", TLSConfig: &tls.Config{}},
		"Server closed": closed,
	} {
		s := servedWith(t, false, serverDefaults)
		if err := s.svc.Run(t.Context(), staunchhttp.Serve(s.svc, server, nil)); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("Run = %v, want %q", err, want)
		}
	}
}

func TestServedOverTLSOnARealSocket(t *testing.T) {
	certified := httptest.NewTLSServer(nil) // for its certificate, and a client that trusts it
	defer certified.Close()
	s := servedWith(t, false, serverDefaults)
	stop := s.run(&http.Server{
		Addr: "127.0.0.1:0", TLSConfig: &tls.Config{Certificates: certified.TLS.Certificates},
		Handler: staunchhttp.Server(s.svc, serverReturning(errServerNoOrder), nil),
	}, nil)
	if !testkit.Eventually(func() bool { return len(s.log.Where("msg", "listening")) == 1 }) {
		t.Fatalf("log:\n%s", s.log)
	}
	resp, err := certified.Client().Get("https://" + s.log.Where("msg", "listening")[0].Text("address"))
	serverCheck(t, err)
	if resp.Body.Close(); resp.StatusCode != http.StatusNotFound {
		t.Errorf("status = %d", resp.StatusCode)
	}
	serverCheck(t, stop())
}
