package tour

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/staunch/staunch/chaos"
)

const (
	recommendations = "/recommendations"
	// A load is this many checkouts, each with two requests for recommendations.
	loadCheckouts = 200
	loadPause     = 5 * time.Millisecond
)

func hungRecommendations(s *stage) {
	healthy := s.load()
	s.Recommender.Faults.Set(chaos.Hang().Forever())
	hung := s.load()
	fmt.Fprintf(s.out, "   %-20s %-16s %9s %9s %9s\n", "recommender", "route", "succeeded", "median", "p99")
	s.printLoad("healthy", healthy)
	s.printLoad("hung", hung)

	s.logShown = len(s.log.where(func(record) bool { return true })) // the load's records are too many to show
	r := s.show(s.get(recommendations))
	s.promise("at least 99% of checkouts succeed", 100*len(hung["/orders"].took) >= 99*loadCheckouts)
	s.promise("the answer is the last good one, and says so", r.status == http.StatusOK && strings.Contains(r.body, `"source":"last_good"`))
	s.promise("the fallback is logged at WARN", len(s.log.where(func(r record) bool { return r.Msg == "fell back" && r.Level == "WARN" })) > 0)
}

// tally is what the callers of one route saw.
type tally struct {
	sent int
	took []time.Duration // of the successes
}

// load sends requests at a steady rate, whether or not they are answered.
func (s *stage) load() map[string]*tally {
	var (
		callers sync.WaitGroup
		mu      sync.Mutex
		tallies = map[string]*tally{"/orders": {}, recommendations: {}}
	)
	send := func(method, path, body string) {
		tallies[path].sent++
		callers.Go(func() {
			var r reply
			if start := time.Now(); s.exchange(&r, method, path, body) == nil && !r.failed() {
				took := time.Since(start)
				mu.Lock()
				defer mu.Unlock()
				tallies[path].took = append(tallies[path].took, took)
			}
		})
	}
	for range loadCheckouts {
		send(http.MethodGet, recommendations, "")
		send(http.MethodPost, "/orders", oneMug)
		send(http.MethodGet, recommendations, "")
		time.Sleep(loadPause)
	}
	callers.Wait()
	return tallies
}

func (s *stage) printLoad(state string, tallies map[string]*tally) {
	for _, path := range []string{"/orders", recommendations} {
		t := tallies[path]
		fmt.Fprintf(s.out, "   %-20s %-16s %5d/%d %9s %9s\n", state, path, len(t.took), t.sent, t.percentile(50), t.percentile(99))
	}
}

func (t *tally) percentile(p int) string {
	if len(t.took) == 0 {
		return "-"
	}
	slices.Sort(t.took)
	return fmt.Sprintf("%.1f ms", t.took[(len(t.took)-1)*p/100].Seconds()*1000)
}
