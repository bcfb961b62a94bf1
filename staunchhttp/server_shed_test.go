package staunchhttp_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/staunch/staunch/fault"
	"github.com/staunch/staunch/guard"
	"github.com/staunch/staunch/shed"
	"github.com/staunch/staunch/staunchhttp"
)

// serverHolding keeps /hold waiting, and answers any other path with its rank.
var serverHolding staunchhttp.HandlerFunc = func(w http.ResponseWriter, r *http.Request) error {
	if r.URL.Path == "/hold" {
		return serverAwaitingContext(w, r)
	}
	fmt.Fprint(w, shed.CriticalityOf(r.Context()))
	return nil
}

func (s *served) limitTo(places int) {
	serverCheck(s.t, s.svc.Limiter().SetPolicy(shed.Policy{MaxConcurrent: places}))
}

// hold sends n requests for /hold, whose callers wait until release is called.
func (s *served) hold(n int) (release func()) {
	ctx, cancel := context.WithCancel(s.t.Context())
	for range n {
		go s.send(ctx, http.MethodGet, "/hold", nil)
		synctest.Wait()
	}
	return func() { cancel(); synctest.Wait() }
}

func (s *served) wantInFlight(n int) {
	s.t.Helper()
	synctest.Wait()
	if got := s.svc.Limiter().Stats().InFlight; got != n {
		s.t.Errorf("%d places are held, want %d", got, n)
	}
}

func (s *served) wantRefusal(a servedAnswer, status int, code string) {
	s.t.Helper()
	if problem := s.wantProblem(a, status, code); problem["retryable"] != true || a.header.Get("Request-Applied") != "no" || a.header.Get("X-Should-Retry") != "" {
		s.t.Errorf("got %v, want leave to send it again", a)
	}
}

func TestServedExcessIsRefusedWithAJitteredWaitAndLoggedInSummary(t *testing.T) {
	servedOverBoth(t, func(t *testing.T, s *served) {
		s.limitTo(2)
		s.serve(serverHolding, nil)
		release, waits := s.hold(2), map[string]int{}
		for range 100 {
			answer := s.send(t.Context(), http.MethodPost, "/orders", nil)
			s.wantRefusal(answer, 503, "overloaded")
			waits[answer.header.Get("Retry-After")]++
		}
		if waits["1"]+waits["2"]+waits["3"] != 100 || len(waits) < 2 {
			t.Errorf("Retry-After: %v", waits)
		}
		time.Sleep(11 * time.Second)
		if records := s.log.Records(); len(records) != 2 || records[0]["code"] != "overloaded" || records[1]["count"] != 99.0 {
			t.Errorf("want one record and one summary, got\n%s", s.log)
		}
		release()
		s.wantInFlight(0)
		s.wantOK(s.get("/"), "CRITICAL")
	})
}

func TestServedDeadlineThatCannotBeMetIsDroppedQuietly(t *testing.T) {
	servedOverBoth(t, func(t *testing.T, s *served) {
		var runs atomic.Int32
		s.handle(func(_ http.ResponseWriter, r *http.Request) error {
			if strings.Contains(r.URL.Path, "reports") {
				runs.Add(1)
				time.Sleep(100 * time.Millisecond)
			}
			return nil
		})
		for range 10 {
			s.wantOK(s.get("/reports"), "")
		}
		s.wantRefusal(s.get("/reports", "Request-Timeout-Ms", "20"), 503, "deadline_too_short")
		if s.wantRecord("DEBUG", "deadline_too_short"); runs.Load() != 10 {
			t.Error("the handler ran")
		}
		s.wantOK(s.get("/reports", "Request-Timeout-Ms", "200"), "")
	})
}

func TestServedUnnamedRoutesAreToldApartByTheStartOfTheirPaths(t *testing.T) {
	for _, c := range []struct {
		slow, other string
		same        bool
	}{
		{"/reports/7", "/reports/8/pdf", true},
		{"/reports/7", "/orders/7", false},
		{"/api/v2/reports", "/api/v2/reports/daily", true},
		{"/api/v2/reports", "/api/v2/orders", false},
		{"/7", "/8", true},
		{"/" + strings.Repeat("a", 100), "/" + strings.Repeat("b", 100), true},
	} {
		servedOver(t, "HTTP1", func(t *testing.T, s *served) {
			s.handle(func(http.ResponseWriter, *http.Request) error { time.Sleep(time.Second); return nil })
			for range 10 {
				s.get(c.slow)
			}
			if dropped := s.get(c.other, "Request-Timeout-Ms", "20").status == 503; dropped != c.same {
				t.Errorf("%s was judged by %s: %t", c.other, c.slow, dropped)
			}
		})
	}
}

func TestServedProbesAreSpared(t *testing.T) {
	servedOver(t, "HTTP1", func(t *testing.T, s *served) {
		s.limitTo(1)
		s.serve(serverHolding, nil)
		defer s.hold(1)()
		for request, want := range map[string]int{
			"GET /healthz": 200, "HEAD /ready": 200, "GET /metrics": 200, "GET /health/live/": 200, "GET /shop/readyz": 200,
			"POST /healthz": 503, "GET /streams/7/live": 503, "GET /": 503,
		} {
			method, path, _ := strings.Cut(request, " ")
			if got := s.send(t.Context(), method, path, nil).status; got != want {
				t.Errorf("%s: got %d, want %d", request, got, want)
			}
		}
	})
	servedOver(t, "HTTP1", func(_ *testing.T, s *served) {
		s.limitTo(1)
		s.serve(serverHolding, &staunchhttp.Options{Exempt: func(r *http.Request) bool { return r.URL.Path == "/ping" }})
		defer s.hold(1)()
		s.wantOK(s.get("/ping"), "CRITICAL")
		s.wantRefusal(s.get("/healthz"), 503, "overloaded")
	})
}

func TestServedOverloadShedsTheLowestRankFirstAndNoHealthCheck(t *testing.T) {
	servedOver(t, "HTTP1", func(t *testing.T, s *served) {
		workers := make(chan struct{}, 10) // 500 requests a second
		handler := staunchhttp.Server(s.svc, http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
			workers <- struct{}{}
			time.Sleep(20 * time.Millisecond)
			<-workers
		}), nil)
		var (
			callers      sync.WaitGroup
			mu           sync.Mutex
			sent, served = map[string]float64{}, map[string]float64{}
		)
		offer := func(path, rank string, perSecond int, span time.Duration) {
			for end := time.Now().Add(span); time.Now().Before(end); time.Sleep(time.Second / time.Duration(perSecond)) {
				callers.Go(func() {
					w, r, start := httptest.NewRecorder(), httptest.NewRequest("GET", path, nil), time.Now()
					r.Header.Set("Request-Criticality", rank)
					handler.ServeHTTP(w, r)
					mu.Lock()
					defer mu.Unlock()
					if sent[path+rank]++; w.Code == 200 && time.Since(start) < time.Second {
						served[path+rank]++
					}
				})
			}
		}
		offer("/orders/warm", "", 200, 2*time.Second)
		callers.Go(func() { offer("/healthz", "", 10, 5*time.Second) })
		callers.Go(func() { offer("/orders", "CRITICAL", 250, 5*time.Second) })
		callers.Go(func() { offer("/orders", "SHEDDABLE", 1000, 5*time.Second) })
		callers.Wait()
		share := func(kind string) float64 { return served[kind] / sent[kind] }
		if low := share("/ordersSHEDDABLE"); share("/healthz") < 1 || share("/ordersCRITICAL") < 0.95 || low > 0.4 || low < 0.1 {
			t.Errorf("served %v of %v", served, sent)
		}
		s.wantInFlight(0)
	})
}

func TestServedFixedLimitKeepsRoomForHigherRanks(t *testing.T) {
	servedOverBoth(t, func(_ *testing.T, s *served) {
		s.limitTo(10)
		s.serve(serverHolding, nil)
		defer s.hold(7)()
		s.wantRefusal(s.get("/", "Request-Criticality", "SHEDDABLE"), 503, "overloaded")
		s.wantOK(s.get("/", "Request-Criticality", "SHEDDABLE_PLUS"), "SHEDDABLE_PLUS")
		defer s.hold(2)()
		s.wantRefusal(s.get("/", "Request-Criticality", "SHEDDABLE_PLUS"), 503, "overloaded")
		s.wantOK(s.get("/"), "CRITICAL")
	})
}

func TestServedCallerMayLowerItsRankButOnlyATrustedOneRaiseIt(t *testing.T) {
	options := &staunchhttp.Options{
		Criticality: func(*http.Request) shed.Criticality { return shed.SheddablePlus },
		Trusted:     func(r *http.Request) bool { return r.URL.Path == "/trusted" },
	}
	for _, nested := range []bool{false, true} {
		servedOver(t, "HTTP1", func(_ *testing.T, s *served) {
			var handler http.Handler = serverHolding
			if nested {
				handler = staunchhttp.Server(s.svc, handler, nil)
			}
			s.serve(handler, options)
			for _, c := range [][3]string{
				{"/", "", "SHEDDABLE_PLUS"}, {"/", "sheddable", "SHEDDABLE"}, {"/", "CRITICAL", "SHEDDABLE_PLUS"},
				{"/trusted", "CRITICAL_PLUS", "CRITICAL_PLUS"}, {"/trusted", "urgent", "SHEDDABLE_PLUS"},
			} {
				s.wantOK(s.get(c[0], "Request-Criticality", c[1]), c[2])
			}
		})
	}
}

func TestServedAdmissionOptionsMayPanic(t *testing.T) {
	for _, options := range []*staunchhttp.Options{
		{Criticality: func(*http.Request) shed.Criticality { panic(serverDSN) }},
		{Trusted: func(*http.Request) bool { panic(serverDSN) }},
		{Exempt: func(*http.Request) bool { panic(serverDSN) }},
	} {
		servedOver(t, "HTTP1", func(_ *testing.T, s *served) {
			s.serve(serverHolding, options)
			s.wantProblem(s.get("/", "Request-Criticality", "CRITICAL_PLUS"), 500, "internal")
			s.wantRecord("ERROR", "internal")
			s.wantInFlight(0)
		})
	}
}

func TestServedStreamGivesItsPlaceBack(t *testing.T) {
	for name, begin := range map[string]func(*testing.T, *http.ResponseController){
		"flush": func(t *testing.T, c *http.ResponseController) { serverCheck(t, errors.Join(c.Flush(), c.Flush())) },
		"hijack": func(t *testing.T, c *http.ResponseController) {
			conn, _, err := c.Hijack()
			serverCheck(t, err)
			t.Cleanup(func() { conn.Close() })
		},
	} {
		for _, nested := range []bool{false, true} {
			t.Run(fmt.Sprint(name, " nested=", nested), func(t *testing.T) {
				servedOver(t, "HTTP1", func(t *testing.T, s *served) {
					step := make(chan struct{})
					var handler http.Handler = http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
						<-step
						begin(t, http.NewResponseController(w))
						<-step
					})
					if nested {
						handler = staunchhttp.Server(s.svc, handler, nil)
					}
					s.serve(handler, nil)
					defer s.hold(1)()
					s.wantInFlight(1) // once, however many Servers it is inside
					step <- struct{}{}
					s.wantInFlight(0)
					step <- struct{}{}
					s.wantInFlight(0)
				})
			})
		}
	}
}

func TestServedPlaceIsNeverLost(t *testing.T) {
	for name, handler := range map[string]staunchhttp.HandlerFunc{
		"an outcome":   serverReturning(errServerNoOrder),
		"a failure":    serverReturning(errServerDatabase),
		"a stall":      serverAwaitingContext,
		"a panic":      func(http.ResponseWriter, *http.Request) error { panic("oops") },
		"an abort":     func(http.ResponseWriter, *http.Request) error { panic(http.ErrAbortHandler) },
		"a late error": func(w http.ResponseWriter, _ *http.Request) error { fmt.Fprint(w, "half"); return errServerDatabase },
	} {
		t.Run(name, func(t *testing.T) {
			servedOverBoth(t, func(t *testing.T, s *served) {
				s.limitTo(1)
				s.serve(staunchhttp.Server(s.svc, handler, nil), nil)
				for range 3 {
					s.get("/")
					s.wantInFlight(0)
				}
				if refused := s.svc.Limiter().Stats().Refused; refused != 0 {
					t.Errorf("%d were refused", refused)
				}
			})
		})
	}
}

func TestServedAbortsDoNotPassForQuickAnswers(t *testing.T) {
	servedOver(t, "HTTP2", func(_ *testing.T, s *served) {
		s.handle(func(_ http.ResponseWriter, r *http.Request) error {
			if r.URL.RawQuery == "abort" {
				panic(http.ErrAbortHandler)
			}
			time.Sleep(100 * time.Millisecond)
			return nil
		})
		for range 10 {
			s.get("/")
			s.wantAborted(s.get("/?abort"))
		}
		s.wantRefusal(s.get("/", "Request-Timeout-Ms", "20"), 503, "deadline_too_short")
	})
}

func TestServedRateLimitAnswers429WithTheWait(t *testing.T) {
	servedOverBoth(t, func(t *testing.T, s *served) {
		limit, err := shed.NewRateLimit(shed.Rate{PerSecond: 0.2, Burst: 1})
		serverCheck(t, err)
		s.handle(func(_ http.ResponseWriter, r *http.Request) error { return limit.Allow(r.URL.Path) })
		s.wantOK(s.get("/ann"), "")
		for range 3 {
			answer := s.get("/ann")
			if s.wantRefusal(answer, 429, "rate_limited"); answer.header.Get("Retry-After") != "5" {
				t.Errorf("got %v", answer.header)
			}
		}
		s.wantRecord("DEBUG", "rate_limited")
		s.wantOK(s.get("/bob"), "")
		time.Sleep(5 * time.Second)
		s.wantOK(s.get("/ann"), "")
	})
}

func TestServedCallerIsToldThatRetriesWereSpent(t *testing.T) {
	for name, c := range map[string]struct {
		then func(http.ResponseWriter, error) error
		want string
	}{
		"wrapped":    {func(_ http.ResponseWriter, err error) error { return fmt.Errorf("load: %w", err) }, "false"},
		"flattened":  {func(_ http.ResponseWriter, err error) error { return errors.New(err.Error()) }, "false"},
		"replaced":   {func(http.ResponseWriter, error) error { return staunchhttp.StatusError(429, nil) }, "false"},
		"own answer": {func(w http.ResponseWriter, _ error) error { w.WriteHeader(502); return nil }, "false"},
		"own 408":    {func(w http.ResponseWriter, _ error) error { w.WriteHeader(408); return nil }, "false"},
		"own 425":    {func(w http.ResponseWriter, _ error) error { w.WriteHeader(425); return nil }, "false"},
		"own 429":    {func(w http.ResponseWriter, _ error) error { w.WriteHeader(429); return nil }, "false"},
		"own 404":    {func(w http.ResponseWriter, _ error) error { w.WriteHeader(404); return nil }, ""},
		"outcome":    {func(http.ResponseWriter, error) error { return errServerNoOrder }, ""},
		"absorbed":   {func(http.ResponseWriter, error) error { return nil }, ""},
	} {
		for _, nested := range []bool{false, true} {
			t.Run(fmt.Sprint(name, " nested=", nested), func(t *testing.T) {
				servedOver(t, "HTTP1", func(t *testing.T, s *served) {
					stock, err := s.svc.Guard("stock", guard.Policy{})
					serverCheck(t, err)
					s.handle(func(w http.ResponseWriter, r *http.Request) (err error) {
						var call http.Handler = http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
							_, err = guard.CallIdempotent(r.Context(), stock, func(context.Context) (int, error) { return 0, fault.Transient(errServerDatabase) })
						})
						if nested {
							call = staunchhttp.Server(s.svc, call, nil)
						}
						call.ServeHTTP(w, r)
						return c.then(w, err)
					})
					if answer := s.get("/"); answer.err != nil || answer.header.Get("X-Should-Retry") != c.want {
						t.Errorf("got %v, want X-Should-Retry %q", answer, c.want)
					}
				})
			})
		}
	}
}
