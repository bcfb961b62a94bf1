package app_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/staunch/staunch/chaos"
	"github.com/staunch/staunch/examples/shop/app"
	"github.com/staunch/staunch/examples/shop/database"
	"github.com/staunch/staunch/examples/shop/orders"
	"github.com/staunch/staunch/examples/shop/payments"
	"github.com/staunch/staunch/examples/shop/provider"
	"github.com/staunch/staunch/examples/shop/recommendations"
	"github.com/staunch/staunch/examples/shop/recommender"
	"github.com/staunch/staunch/examples/shop/session"
	"github.com/staunch/staunch/internal/testkit"
	"github.com/staunch/staunch/redact"
	"github.com/staunch/staunch/shed"
)

// virtualShop has real servers for its dependencies, joined to it in memory.
type virtualShop struct {
	*app.App
	recommender recommender.Recommender
	log         testkit.Log
}

const chargeTime = 20 * time.Millisecond

func newVirtualShop(t *testing.T) *virtualShop {
	listen := func(handler http.Handler) http.RoundTripper {
		pipes, server := testkit.NewPipes(), &http.Server{Handler: handler}
		go server.Serve(pipes) //nolint:errcheck // it ends by Close
		transport := &http.Transport{DialContext: pipes.Dial, MaxIdleConnsPerHost: 100}
		t.Cleanup(func() { transport.CloseIdleConnections(); _ = server.Close() })
		return transport
	}
	s, bank := new(virtualShop), &provider.Provider{Key: "key-of-the-virtual-shop"}
	bank.Faults.Set(chaos.Latency(chargeTime).Forever())
	var err error
	if s.App, err = app.New(app.Config{
		Logger:          s.log.Logger(),
		Stock:           orders.NewStock(map[string]orders.Product{"mug": {Cents: 1200, Available: 10_000}}),
		Store:           new(database.DB),
		Payments:        payments.Config{URL: "http://provider.test", Key: redact.NewSecret(bank.Key), Transport: listen(bank.Handler())},
		Recommendations: recommendations.Config{URL: "http://recommender.test", Transport: listen(s.recommender.Handler())},
	}); err != nil {
		t.Fatal(err)
	}
	return s
}

func (s *virtualShop) serve(method, path, body string) *httptest.ResponseRecorder {
	w, r := httptest.NewRecorder(), httptest.NewRequest(method, path, strings.NewReader(body))
	r.Header.Set("Authorization", "Bearer "+session.DemoToken)
	s.Handler.ServeHTTP(w, r)
	return w
}

// load sends 100 checkouts and 400 requests for recommendations a second, and
// returns the time of each checkout that succeeded.
func (s *virtualShop) load(checkouts int) (took []time.Duration) {
	var callers sync.WaitGroup
	var mu sync.Mutex
	for range checkouts {
		callers.Go(func() {
			if start := time.Now(); s.serve("POST", "/orders", `{"sku":"mug","quantity":1,"card":"visa"}`).Code == http.StatusCreated {
				mu.Lock()
				defer mu.Unlock()
				took = append(took, time.Since(start))
			}
		})
		for range 4 {
			callers.Go(func() { s.serve("GET", "/recommendations", "") })
			time.Sleep(2500 * time.Microsecond)
		}
	}
	callers.Wait()
	return took
}

func TestCheckoutKeepsItsSuccessAndLatencyWhileRecommendationsHang(t *testing.T) {
	// Unranked, the hung calls would fill the fixed limit several times over.
	for name, policy := range map[string]shed.Policy{"by default": {}, "under a fixed limit": {MaxConcurrent: 20}} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := newVirtualShop(t)
				if err := s.Service.Limiter().SetPolicy(policy); err != nil {
					t.Fatal(err)
				}
				s.recommender.Faults.Set(chaos.Latency(5 * time.Millisecond).Forever())
				usual := s.load(100)
				calls := s.recommender.Faults.Calls()
				s.recommender.Faults.Set(chaos.Hang().Forever())
				hung := s.load(400)
				if len(usual) != 100 || len(hung) != 400 || slices.Max(usual) != chargeTime || slices.Max(hung) != chargeTime {
					t.Errorf("%d of 100 succeeded within %v, then %d of 400 within %v", len(usual), slices.Max(usual), len(hung), slices.Max(hung))
				}
				if n := s.recommender.Faults.Calls() - calls; n < 10 || len(s.log.Where("msg", "fell back")) == 0 {
					t.Errorf("%d calls hung, and the log has:\n%s", n, &s.log)
				}
			})
		})
	}
}

func TestRecommendationsSayWhereTheyCameFrom(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newVirtualShop(t)
		expect := func(source, first string) {
			t.Helper()
			var got struct {
				Source string
				Items  []recommendations.Item
			}
			w := s.serve("GET", "/recommendations", "")
			if err := json.Unmarshal(w.Body.Bytes(), &got); err != nil || got.Source != source || got.Items[0].SKU != first {
				t.Errorf("got %d %s, want %s from %s", w.Code, w.Body, first, source)
			}
		}
		expect("live", "teapot")
		s.recommender.Faults.Set(chaos.Hang().Forever())
		expect("last_good", "teapot")
		time.Sleep(time.Minute)
		expect("default", "mug")
		s.recommender.Faults.Set(chaos.Status(http.StatusUnauthorized))
		if w := s.serve("GET", "/recommendations", ""); w.Code != http.StatusInternalServerError {
			t.Errorf("a bug of ours was answered with %d %s", w.Code, w.Body)
		}
		expect("live", "teapot")
	})
}

func TestRecommendationsSwitchOffUnderPressureAndComeBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newVirtualShop(t)
		if err := s.Service.Limiter().SetPolicy(shed.Policy{MaxConcurrent: 1}); err != nil {
			t.Fatal(err)
		}
		s.load(2)
		before := s.recommender.Faults.Calls()
		for _, want := range []int{0, 1} {
			if w := s.serve("GET", "/recommendations", ""); w.Code != http.StatusOK || s.recommender.Faults.Calls()-before != want {
				t.Errorf("got %d %s, want it to take %d calls", w.Code, w.Body, want)
			}
			time.Sleep(time.Minute)
		}
	})
}
