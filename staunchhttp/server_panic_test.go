package staunchhttp_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"net/textproto"
	"strings"
	"testing"
	"time"

	"github.com/staunch/staunch/boundary"
	"github.com/staunch/staunch/staunchhttp"
)

func TestServedFailureAfterTheResponseBeganAbortsIt(t *testing.T) {
	for begun, begin := range map[string]func(http.ResponseWriter){
		"status":  func(w http.ResponseWriter) { w.WriteHeader(http.StatusCreated) },
		"written": func(w http.ResponseWriter) { fmt.Fprint(w, "half") },
		"flushed": func(w http.ResponseWriter) { w.(http.Flusher).Flush() },
	} {
		for failed, fail := range map[string]func() error{
			"error": func() error { return errServerDatabase },
			"panic": func() error { panic(serverDSN) },
		} {
			t.Run(begun+" then "+failed, func(t *testing.T) {
				servedOverBoth(t, func(_ *testing.T, s *served) {
					s.handle(func(w http.ResponseWriter, _ *http.Request) error { begin(w); return fail() })
					s.wantAborted(s.get("/"))
					s.wantRecord("ERROR", "internal")
				})
			})
		}
	}
}

func TestServedInformationalStatusDoesNotBeginTheResponse(t *testing.T) {
	servedOverBoth(t, func(t *testing.T, s *served) {
		s.handle(func(w http.ResponseWriter, _ *http.Request) error {
			w.WriteHeader(http.StatusEarlyHints)
			panic("boom")
		})
		var hint int
		ctx := httptrace.WithClientTrace(t.Context(), &httptrace.ClientTrace{Got1xxResponse: func(status int, _ textproto.MIMEHeader) error {
			hint = status
			return nil
		}})
		s.wantProblem(s.send(ctx, http.MethodGet, "/", nil), 500, "internal")
		if hint != http.StatusEarlyHints {
			t.Errorf("hint = %d", hint)
		}
	})
}

func TestServedAbortIsRaisedAgainWithNoLogAndNoBody(t *testing.T) {
	for _, written := range []string{"", "half"} {
		servedOverBoth(t, func(_ *testing.T, s *served) {
			s.handle(func(w http.ResponseWriter, _ *http.Request) error {
				if written != "" {
					fmt.Fprint(w, written)
					w.(http.Flusher).Flush()
				}
				panic(http.ErrAbortHandler)
			})
			s.wantAborted(s.get("/"))
			s.wantSilence()
		})
	}
}

func TestServedPanicAfterAHijackClosesWithNoResponse(t *testing.T) {
	servedOver(t, "HTTP1", func(t *testing.T, s *served) {
		s.handle(func(w http.ResponseWriter, _ *http.Request) error {
			conn, _, err := w.(http.Hijacker).Hijack()
			if err != nil {
				return err
			}
			fmt.Fprint(conn, "upgraded")
			panic(serverDSN)
		})
		if got, err := io.ReadAll(s.dial("GET / HTTP/1.1\r\nHost: a\r\n\r\n")); string(got) != "upgraded" || err != nil {
			t.Errorf("got %q, %v", got, err)
		}
		s.wantRecord("ERROR", "internal")
	})
}

func serverLatePanic(http.ResponseWriter, *http.Request) error {
	time.Sleep(2 * time.Second)
	panic(serverDSN)
}

func TestServedPanicAfterATimeoutResponseIsReportedOnce(t *testing.T) {
	timeout := func(h http.Handler) http.Handler { return http.TimeoutHandler(h, time.Second, "late") }
	for name, listen := range map[string]func(*served){
		"inside": func(s *served) { s.serve(timeout(staunchhttp.HandlerFunc(serverLatePanic)), nil) },
		"outside": func(s *served) {
			s.listen(timeout(staunchhttp.Server(s.svc, staunchhttp.HandlerFunc(serverLatePanic), nil)))
		},
	} {
		t.Run(name, func(t *testing.T) {
			servedOverBoth(t, func(t *testing.T, s *served) {
				listen(s)
				if answer := s.get("/"); answer.status != 503 || answer.body != "late" || answer.err != nil {
					t.Errorf("got %v", answer)
				}
				time.Sleep(time.Minute)
				if record := s.wantRecord("ERROR", "internal"); !strings.Contains(record.Text("stack"), "serverLatePanic") {
					t.Errorf("record = %v", record)
				}
			})
		})
	}
}

func TestServedWorkerGoroutineMayPanic(t *testing.T) {
	crash := func(context.Context) error { panic(serverDSN) }
	servedOver(t, "HTTP1", func(_ *testing.T, s *served) {
		s.handle(func(_ http.ResponseWriter, r *http.Request) error {
			return s.svc.Boundary().Group(r.Context(), "fan out", func(g *boundary.Group) { g.Go(crash) })
		})
		s.wantProblem(s.get("/"), 500, "internal")
		s.wantRecord("ERROR", "internal")
	})
	servedOver(t, "HTTP1", func(t *testing.T, s *served) {
		s.handle(func(_ http.ResponseWriter, r *http.Request) error {
			s.svc.Boundary().Go(context.WithoutCancel(r.Context()), "mail", crash)
			return nil
		})
		s.wantOK(s.get("/", "X-Request-Id", "r-1"), "")
		if record := s.wantRecord("ERROR", "internal"); record["request_id"] != "r-1" {
			t.Errorf("record = %v", record)
		}
	})
}

func TestServedPanicReportHoldsNoHeaderAndNoQuery(t *testing.T) {
	servedOverBoth(t, func(t *testing.T, s *served) {
		s.handle(func(http.ResponseWriter, *http.Request) error { panic("boom") })
		s.get("/orders/7?q=private", "Cookie", "s=private", "X-Api-Key", "private", "X-Unheard-Of", "private")
		if record := s.wantRecord("ERROR", "internal"); strings.Contains(s.log.String(), "private") || record["method"] != "GET" || record["path"] != "/orders/7" {
			t.Errorf("record = %v", record)
		}
	})
}
