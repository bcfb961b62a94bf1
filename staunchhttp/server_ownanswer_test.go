package staunchhttp_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/staunch/staunch"
	"github.com/staunch/staunch/fault"
	"github.com/staunch/staunch/observe"
	"github.com/staunch/staunch/staunchhttp"
)

const serverMaskedDSN = "postgres://shop:[REDACTED]@db.internal:5432/shop"

// serverWriting answers by hand, with headers as names and values in turn.
func serverWriting(status int, headers []string, parts ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for i := 0; i < len(headers); i += 2 {
			w.Header().Set(headers[i], headers[i+1])
		}
		w.WriteHeader(status)
		for _, part := range parts {
			_, _ = io.WriteString(w, part)
		}
	}
}

func TestOwnPlainErrorIsRedactedAndLogged(t *testing.T) {
	servedOverBoth(t, func(t *testing.T, s *served) {
		s.serve(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { http.Error(w, serverDSN, 500) }), nil)
		answer := s.get("/")
		if answer.status != 500 || answer.body != serverMaskedDSN+"\n" {
			t.Errorf("got %v", answer)
		}
		record := s.wantRecord("ERROR", "unavailable")
		if record["class"] != "failure" || record["request_id"] != answer.header.Get("X-Request-Id") || record["error"] != "the handler answered 500: "+serverMaskedDSN {
			t.Errorf("got %v", record)
		}
	})
}

func TestOnlyThePlainTextOfAServerErrorIsChanged(t *testing.T) {
	long := strings.Repeat("x", 200<<10)
	for name, c := range map[string]struct {
		handler http.Handler
		want    string
	}{
		"split":      {serverWriting(500, nil, serverDSN[:20], serverDSN[20:]), serverMaskedDSN},
		"many lines": {serverWriting(502, nil, strings.Repeat(serverDSN+"\n", 3000)+serverDSN[:20], serverDSN[20:]), strings.Repeat(serverMaskedDSN+"\n", 3000) + serverMaskedDSN},
		"long line":  {serverWriting(500, nil, long, " ", serverDSN), long + " " + serverMaskedDSN},
		"4xx":        {serverWriting(400, nil, serverDSN), serverDSN},
		"JSON":       {serverWriting(500, []string{"Content-Type", "application/json"}, serverDSN), serverDSN},
		"sniffed":    {serverWriting(500, nil, "<html>", serverDSN), "<html>" + serverDSN},
		"length":     {serverWriting(500, []string{"Content-Length", fmt.Sprint(len(serverDSN))}, serverDSN), serverDSN},
		"encoded":    {serverWriting(500, []string{"Content-Encoding", "br"}, serverDSN), serverDSN},
	} {
		servedOver(t, "HTTP1", func(t *testing.T, s *served) {
			s.serve(c.handler, nil)
			if answer := s.get("/"); answer.err != nil || answer.body != c.want {
				t.Errorf("%s: got %.200q, %v", name, answer.body, answer.err)
			}
		})
	}
}

func TestAFlushSendsHeldText(t *testing.T) {
	servedOverBoth(t, func(t *testing.T, s *served) {
		s.handle(func(w http.ResponseWriter, r *http.Request) error {
			http.Error(w, serverDSN, 500)
			w.(http.Flusher).Flush()
			<-r.Context().Done()
			return nil
		})
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if answer := s.send(ctx, http.MethodGet, "/", nil); answer.body != serverMaskedDSN+"\n" {
			t.Errorf("got %v", answer)
		}
	})
}

func TestOwnServerErrorHasOneRecordAndCountsOnce(t *testing.T) {
	broken := serverWriting(503, nil)
	stopped := func(svc *staunch.Service) http.Handler {
		serverCheck(t, svc.Run(context.Background(), staunch.Part{Name: "brief", Run: func(context.Context) error { return nil }}))
		return staunchhttp.Readiness(svc)
	}
	timingOut := func(err error) http.Handler {
		return http.TimeoutHandler(staunchhttp.HandlerFunc(func(http.ResponseWriter, *http.Request) error {
			time.Sleep(2 * time.Second)
			return err
		}), time.Second, "")
	}
	for name, c := range map[string]struct {
		path    string
		handler func(*staunch.Service) http.Handler
		code    string // of the only record, if there is one
		class   fault.Class
	}{
		"bad gateway":     {"/", func(*staunch.Service) http.Handler { return serverWriting(502, nil) }, "dependency_failed", fault.Failure},
		"not implemented": {"/", func(*staunch.Service) http.Handler { return serverWriting(501, nil) }, "unavailable", fault.Failure},
		"nested servers":  {"/", func(svc *staunch.Service) http.Handler { return staunchhttp.Server(svc, broken, nil) }, "unavailable", fault.Failure},
		"nested error": {"/", func(svc *staunch.Service) http.Handler {
			return staunchhttp.Server(svc, serverReturning(errServerDatabase), nil)
		}, "internal", fault.Failure},
		"logged by an inner unit": {"/", func(svc *staunch.Service) http.Handler {
			return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if svc.Boundary().Do(r.Context(), "load", func(context.Context) error { return errServerDatabase }) != nil {
					broken(w, r)
				}
			})
		}, "internal", fault.Failure},
		"timed out, then explained": {"/", func(*staunch.Service) http.Handler { return timingOut(errServerDatabase) }, "internal", fault.Failure},
		"timed out, unexplained":    {"/", func(*staunch.Service) http.Handler { return timingOut(nil) }, "unavailable", fault.Failure},
		"probe":                     {"/healthz", func(*staunch.Service) http.Handler { return broken }, "", fault.Success},
		"readiness":                 {"/anywhere", stopped, "", fault.Success},
		"nested readiness": {"/anywhere", func(svc *staunch.Service) http.Handler {
			return staunchhttp.Server(svc, stopped(svc), nil)
		}, "", fault.Success},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				classes := make(chan fault.Class, 2)
				s := servedWith(t, false, staunch.Config{Observer: observe.Func(func(_ context.Context, e observe.Event) {
					if e.Type == observe.Work && !e.Nested && e.Name == http.MethodGet {
						classes <- e.Verdict.Class
					}
				})})
				s.serve(c.handler(s.svc), nil)
				if answer := s.get(c.path); answer.status < 500 {
					t.Fatalf("got %v", answer)
				}
				if time.Sleep(time.Minute); c.code != "" {
					s.wantRecord("ERROR", c.code)
				} else if strings.Contains(s.log.String(), "request_id") {
					t.Errorf("want no record; got\n%s", s.log)
				}
				if got := <-classes; got != c.class || len(classes) > 0 {
					t.Errorf("the observer saw a %v, and %d more", got, len(classes))
				}
			})
		})
	}
}

func TestOwnServerErrorForACallerWhoLeftIsNoFailure(t *testing.T) {
	servedOverBoth(t, func(_ *testing.T, s *served) {
		s.serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			http.Error(w, serverAwaitingContext(w, r).Error(), 500)
		}), nil)
		s.get("/", "Request-Timeout-Ms", "1")
		s.wantRecord("DEBUG", "cancelled")
	})
}
