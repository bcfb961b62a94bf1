package staunchhttp_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/staunch/staunch/boundary"
	"github.com/staunch/staunch/fault"
	"github.com/staunch/staunch/guard"
	"github.com/staunch/staunch/staunchhttp"
)

func TestServedPasswordReachesNeitherClientNorLog(t *testing.T) {
	for name, handler := range map[string]http.Handler{
		"error":       serverReturning(fmt.Errorf("load: %w", errServerDatabase)),
		"joined":      serverReturning(errors.Join(errServerNoOrder, errServerDatabase)),
		"panic":       staunchhttp.HandlerFunc(func(http.ResponseWriter, *http.Request) error { panic(errServerDatabase) }),
		"plain panic": http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic("host=db.internal password=" + serverPassword) }),
		"struct panic": http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
			panic(struct{ Host, Password string }{"db.internal", serverPassword})
		}),
		"Error": http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { staunchhttp.Error(w, r, errServerDatabase) }),
	} {
		t.Run(name, func(t *testing.T) {
			servedOverBoth(t, func(t *testing.T, s *served) {
				s.serve(handler, nil)
				answer := s.get("/")
				problem := s.wantProblem(answer, 500, "internal")
				if seen := fmt.Sprint(answer); strings.Contains(seen, serverPassword) || strings.Contains(seen, "db.internal") || strings.Contains(seen, ".go") {
					t.Errorf("the client saw %s", seen)
				}
				record := s.wantRecord("ERROR", "internal")
				panicked := strings.Contains(name, "panic")
				if record["request_id"] != problem["request_id"] || !strings.Contains(record.Text("error"), "db.internal") ||
					strings.Contains(record.Text("stack"), "server_problem_test.go") != panicked || (record["unmapped"] == true) == panicked {
					t.Errorf("record = %v", record)
				}
			})
		})
	}
}

func TestServedProblemHasExactlyItsPublicMembers(t *testing.T) {
	servedOverBoth(t, func(t *testing.T, s *served) {
		s.handle(serverReturning(fault.NotApplied(fmt.Errorf("private: %w", &serverQuotaError{fault.Detail{
			Data: map[string]string{"status": "frozen"}, Fields: fault.Fields{{Path: "n", Code: "big", Message: "Too big."}}, RetryAfter: 1500 * time.Millisecond,
		}}))))
		answer := s.get("/", "X-Request-Id", "r-1", "Accept", "application/xml", "Traceparent", "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01")
		want := map[string]any{
			"type": "about:blank", "title": "Error", "status": 420.0, "detail": "Quota spent.", "code": "quota_spent", "kind": "resource_exhausted",
			"retryable": true, "request_id": "r-1", "trace_id": "0af7651916cd43dd8448eb211c80319c",
			"errors": []any{map[string]any{"field": "n", "code": "big", "detail": "Too big."}}, "data": map[string]any{"status": "frozen"},
		}
		if got := s.wantProblem(answer, 420, "quota_spent"); !reflect.DeepEqual(got, want) {
			t.Errorf("got  %v\nwant %v", got, want)
		}
		for name, want := range map[string]string{"Retry-After": "2", "Request-Applied": "no", "Cache-Control": "no-store", "X-Content-Type-Options": "nosniff", "X-Should-Retry": ""} {
			if got := answer.header.Get(name); got != want {
				t.Errorf("%s = %q, want %q", name, got, want)
			}
		}
		s.wantRecord("DEBUG", "quota_spent")
	})
}

func TestServedProblemDropsTheHeadersOfTheIntendedAnswer(t *testing.T) {
	for err, cookies := range map[error][]string{errServerDatabase: {"outer=1"}, errServerNoOrder: {"outer=1", "inner=1"}} {
		servedOverBoth(t, func(t *testing.T, s *served) {
			stale := map[string]string{"Content-Length": "3", "Content-Encoding": "br", "Etag": `"1"`, "Location": "/1", "CDN-Cache-Control": "max-age=60", "Request-Applied": "no"}
			inner := staunchhttp.Server(s.svc, staunchhttp.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) error {
				for name, value := range stale {
					w.Header().Set(name, value)
				}
				w.Header().Set("Access-Control-Allow-Origin", "*")
				w.Header().Add("Set-Cookie", "inner=1")
				return err
			}), nil)
			s.listen(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				w.Header().Add("Set-Cookie", "outer=1")
				inner.ServeHTTP(w, r)
			}))
			answer := s.get("/")
			for name, value := range stale {
				if answer.header.Get(name) == value {
					t.Errorf("%s was sent", name)
				}
			}
			if answer.err != nil || answer.header.Get("Access-Control-Allow-Origin") != "*" || !reflect.DeepEqual(answer.header["Set-Cookie"], cookies) {
				t.Errorf("got %v, %v", answer.header, answer.err)
			}
		})
	}
}

func TestServedErrorOfANestedUnitIsLoggedOnce(t *testing.T) {
	servedOver(t, "HTTP1", func(t *testing.T, s *served) {
		s.handle(func(_ http.ResponseWriter, r *http.Request) error {
			boundary.Attach(r.Context(), slog.String("order", "o-7"))
			return fmt.Errorf("ship: %w", s.svc.Boundary().Do(r.Context(), "load", func(context.Context) error { return errServerDatabase }))
		})
		problem := s.wantProblem(s.get("/"), 500, "internal")
		if record := s.wantRecord("ERROR", "internal"); record["request_id"] != problem["request_id"] || record["order"] != "o-7" {
			t.Errorf("record = %v", record)
		}
	})
}

func TestServedCallerNeverGetsADependencysAnswer(t *testing.T) {
	for _, c := range []struct {
		theirs, ours      int
		code, shouldRetry string
	}{{401, 500, "internal", ""}, {404, 500, "internal", ""}, {500, 502, "dependency_failed", "false"}} {
		servedOver(t, "HTTP1", func(t *testing.T, s *served) {
			dependency := servedWith(t, false, serverDefaults)
			dependency.listen(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Content-Type", "application/problem+json")
				w.Header().Set("WWW-Authenticate", "theirs")
				w.WriteHeader(c.theirs)
				fmt.Fprint(w, `{"code":"theirs","detail":"theirs","data":{"a":"theirs"}}`)
			}))
			payments, err := s.svc.Guard("payments", guard.Policy{})
			serverCheck(t, err)
			client := &http.Client{Transport: staunchhttp.Transport(payments, dependency.client.Transport)}
			s.handle(func(_ http.ResponseWriter, r *http.Request) error {
				_, err := staunchhttp.CallJSON[struct{}](r.Context(), client, staunchhttp.Request{URL: serverURL})
				return err
			})
			answer := s.get("/")
			s.wantProblem(answer, c.ours, c.code)
			if strings.Contains(fmt.Sprint(answer), "theirs") || answer.header.Get("X-Should-Retry") != c.shouldRetry || answer.header.Get("Request-Applied") != "" {
				t.Errorf("for a %d the client saw %v", c.theirs, answer)
			}
			if records := s.log.Where("level", "ERROR"); len(records) != 1 {
				t.Errorf("log:\n%s", s.log)
			}
		})
	}
}

func TestServerIsNotNeededForASafeAnswer(t *testing.T) {
	for _, handler := range []http.Handler{
		serverReturning(errServerDatabase),
		staunchhttp.HandlerFunc(func(http.ResponseWriter, *http.Request) error { panic(serverDSN) }),
		http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { staunchhttp.Error(w, r, errServerDatabase) }),
	} {
		servedOver(t, "HTTP1", func(_ *testing.T, s *served) {
			defer slog.SetDefault(slog.Default())
			defer log.SetFlags(log.Flags())
			defer log.SetOutput(log.Writer())
			slog.SetDefault(s.log.Logger())
			s.listen(handler)
			s.wantProblem(s.get("/"), 500, "internal")
			s.wantRecord("ERROR", "internal")
		})
	}
}

func TestServedNilErrorWritesNothing(t *testing.T) {
	w := httptest.NewRecorder()
	staunchhttp.Error(w, httptest.NewRequest(http.MethodGet, "/", nil), nil)
	if body, _ := io.ReadAll(w.Body); len(body) > 0 || len(w.Header()) > 0 {
		t.Errorf("got %v %q", w.Header(), body)
	}
}

func TestServerRefusesBadArguments(t *testing.T) {
	svc, next := servedWith(t, false, serverDefaults).svc, http.NotFoundHandler()
	for name, build := range map[string]func(){
		"service": func() { staunchhttp.Server(nil, next, nil) },
		"handler": func() { staunchhttp.Server(svc, nil, nil) },
		"timeout": func() { staunchhttp.Server(svc, next, &staunchhttp.Options{Timeout: -1}) },
		"stall":   func() { staunchhttp.Server(svc, next, &staunchhttp.Options{StallTimeout: -time.Second}) },
		"bytes":   func() { staunchhttp.Server(svc, next, &staunchhttp.Options{MaxJSONBytes: -1}) },
		"depth":   func() { staunchhttp.Server(svc, next, &staunchhttp.Options{MaxJSONDepth: -1}) },
	} {
		t.Run(name, func(t *testing.T) {
			defer func() {
				if text, _ := recover().(string); !strings.HasPrefix(text, "staunchhttp: ") {
					t.Errorf("panic = %q", text)
				}
			}()
			build()
		})
	}
}

func TestAnyMessageSurvivesTheProblemDocument(t *testing.T) {
	for _, message := range []string{`a "b"`, `a\b`, "a\nb", "<b", "b>", "a&b", "ні", strings.Repeat("long ", 200)} {
		servedOver(t, "HTTP1", func(t *testing.T, s *served) {
			s.handle(serverReturning(&serverQuotaError{fault.Detail{Message: message}}))
			answer := s.get("/")
			if s.wantProblem(answer, 420, "quota_spent")["detail"] != message || strings.ContainsAny(answer.body, "<>&") {
				t.Errorf("%q became %s", message, answer.body)
			}
		})
	}
}
