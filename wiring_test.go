package staunch_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/staunch/staunch"
	"github.com/staunch/staunch/boundary"
	"github.com/staunch/staunch/fault"
	"github.com/staunch/staunch/guard"
	"github.com/staunch/staunch/internal/testkit"
	"github.com/staunch/staunch/staunchhttp"
)

// wired serves the tests that need a catalog, a guard and a server together.
func wired(t *testing.T, rules ...fault.Rule) (*staunch.Service, *guard.Guard, *testkit.Log) {
	t.Helper()
	catalog, catalogErr := fault.NewCatalog(fault.Config{Rules: rules})
	log := new(testkit.Log)
	svc, serviceErr := staunch.New(staunch.Config{Name: "shop", Errors: catalog, Logger: log.Logger()})
	g, guardErr := svc.Guard("payments", guard.Policy{})
	if err := errors.Join(catalogErr, serviceErr, guardErr); err != nil {
		t.Fatal(err)
	}
	return svc, g, log
}

func TestARuleCanNameAGuardsReason(t *testing.T) {
	svc, g, _ := wired(t, fault.Is(guard.ErrBreakerOpen, fault.Entry{Code: "payments_paused", Kind: fault.Unavailable}))
	g.Trip()
	_, err := guard.Call(t.Context(), g, func(context.Context) (int, error) { return 1, nil })
	if v := svc.Errors().Classify(t.Context(), err); v.Code != "payments_paused" || !v.Rejection || v.Effect != fault.CallNotApplied {
		t.Errorf("got %+v", v)
	}
}

func TestATranslationNeverMakesAPermanentFailureTransient(t *testing.T) {
	failed := errors.New("provider failed")
	svc, _, _ := wired(t, fault.Is(failed, fault.Entry{Code: "provider_failed", Kind: fault.Unavailable}))
	for cause, want := range map[error]bool{
		fault.Permanent(errors.New("bad key")):                           false,
		&fault.AnswerError{Status: 500, Transient: true, Replayed: true}: false,
		&fault.AnswerError{Status: 500, Transient: true}:                 true,
		errors.New("anything"):                                           true,
	} {
		if v := svc.Errors().Classify(t.Context(), fmt.Errorf("%w: %w", failed, cause)); v.Code != "provider_failed" || v.Transient != want {
			t.Errorf("over %v: got %+v", cause, v)
		}
	}
}

func TestAnInnerHandlerCannotSayThatTheOuterOneDidNothing(t *testing.T) {
	svc, _, _ := wired(t)
	inner := staunchhttp.HandlerFunc(func(http.ResponseWriter, *http.Request) error {
		return fault.NotApplied(fault.Transient(errors.New("busy")))
	})
	outer := staunchhttp.HandlerFunc(func(w http.ResponseWriter, r *http.Request) error {
		inner.ServeHTTP(w, r)
		return nil
	})
	for want, handler := range map[string]http.Handler{"no": inner, "": outer} {
		w := httptest.NewRecorder()
		staunchhttp.Server(svc, handler, nil).ServeHTTP(w, httptest.NewRequest(http.MethodPost, "/", nil))
		if got := w.Header().Get("Request-Applied"); got != want || w.Code != http.StatusServiceUnavailable {
			t.Errorf("got %d with Request-Applied %q, want %q", w.Code, got, want)
		}
	}
}

func TestImpatientClientsCannotCutOffADependencyThatAnswersOthers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		svc, g, _ := wired(t)
		handler := staunchhttp.Server(svc, staunchhttp.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) error {
			_, err := guard.CallIdempotent(r.Context(), g, func(ctx context.Context) (int, error) {
				if r.URL.Path == "/slow" {
					<-ctx.Done()
				}
				return 1, ctx.Err()
			})
			return err
		}), nil)
		get := func(path string) {
			r := httptest.NewRequest(http.MethodGet, path, nil)
			r.Header.Set("Request-Timeout-Ms", "300")
			handler.ServeHTTP(httptest.NewRecorder(), r)
		}
		load := func(answering bool) guard.State {
			var clients sync.WaitGroup
			for i := range 1000 {
				clients.Go(func() { get("/slow") })
				if time.Sleep(5 * time.Millisecond); answering && i%10 == 0 {
					get("/fast")
				}
			}
			clients.Wait()
			return g.Stats().State
		}
		if state := load(true); state != guard.BreakerClosed {
			t.Errorf("the breaker is %v while the dependency answers", state)
		}
		if state := load(false); state == guard.BreakerClosed {
			t.Error("the breaker is closed though the dependency has hung")
		}
	})
}

func TestTheLastReportedErrorIsNotLoggedAgain(t *testing.T) {
	svc, _, log := wired(t)
	err := svc.Boundary().Do(t.Context(), "job", func(ctx context.Context) error {
		second := errors.New("second")
		boundary.Report(ctx, errors.New("first"))
		boundary.Report(ctx, second)
		return second
	})
	if records := log.Where("level", "ERROR"); err == nil || len(records) != 2 {
		t.Errorf("got %v and\n%s", err, log)
	}
}

func TestRetiringHTTP2ConnectionsLoseNoWriteAndRepeatNone(t *testing.T) {
	var served atomic.Int32
	dependency := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		if served.Add(1)%50 == 0 {
			w.Header().Set("Connection", "close") // a graceful GOAWAY
		}
	}))
	dependency.EnableHTTP2 = true
	dependency.StartTLS()
	defer dependency.Close()
	_, g, _ := wired(t)
	client := &http.Client{Transport: staunchhttp.Transport(g, dependency.Client().Transport)}
	var clients sync.WaitGroup
	for range 10 {
		clients.Go(func() {
			for range 30 {
				resp, err := client.Post(dependency.URL, "text/plain", strings.NewReader("pay"))
				if err != nil {
					t.Error(err)
					return
				}
				resp.Body.Close()
			}
		})
	}
	if clients.Wait(); served.Load() != 300 {
		t.Errorf("served %d of 300", served.Load())
	}
}

func TestAFailureFurtherDownDoesNotOpenTheBreaker(t *testing.T) {
	_, g, _ := wired(t)
	for range 50 {
		_, _ = guard.CallIdempotent(t.Context(), g, func(context.Context) (int, error) {
			return 0, &fault.AnswerError{Status: 503, Kind: fault.Unavailable, Transient: true, RetriesSpent: true}
		})
	}
	if stats := g.Stats(); stats.State != guard.BreakerClosed {
		t.Errorf("got %+v", stats)
	}
}

func TestCallersThatLeaveDoNotUseUpARateLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		_, g, _ := wired(t)
		if err := g.SetPolicy(guard.Policy{RateLimit: guard.RateLimit{PerSecond: 10, Burst: 1}}); err != nil {
			t.Fatal(err)
		}
		succeed := func(context.Context) (int, error) { return 1, nil }
		for range 100 {
			ctx, cancel := context.WithCancel(t.Context())
			time.AfterFunc(time.Millisecond, cancel)
			_, _ = guard.Call(ctx, g, succeed)
		}
		start := time.Now()
		if _, err := guard.Call(t.Context(), g, succeed); err != nil || time.Since(start) > 100*time.Millisecond {
			t.Errorf("got %v after %v", err, time.Since(start))
		}
	})
}

type slowBody struct{ wait time.Duration }

func (b slowBody) Read([]byte) (int, error) {
	time.Sleep(b.wait)
	return 0, io.EOF
}

type slowReader struct{ *httptest.ResponseRecorder }

func (w slowReader) Write(p []byte) (int, error) {
	time.Sleep(time.Second)
	return len(p), nil
}

func TestSlowClientsHoldNoPlaceInTheLimiter(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		svc, _, _ := wired(t)
		handler := staunchhttp.Server(svc, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			time.Sleep(time.Second)
			_, _ = w.Write(make([]byte, 10_000))
		}), nil)
		var request sync.WaitGroup
		request.Go(func() {
			handler.ServeHTTP(slowReader{httptest.NewRecorder()}, httptest.NewRequest(http.MethodPost, "/", slowBody{time.Second}))
		})
		time.Sleep(500 * time.Millisecond)
		for step, want := range []int{0, 1, 0} { // uploading, working, downloading
			if got := svc.Limiter().Stats().InFlight; got != want {
				t.Errorf("step %d: %d in flight", step, got)
			}
			time.Sleep(time.Second)
		}
		request.Wait()
	})
}
