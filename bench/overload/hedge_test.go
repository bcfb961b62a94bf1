package overload

import (
	"fmt"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/failsafe-go/failsafe-go/budget"
	"github.com/failsafe-go/failsafe-go/failsafehttp"
	"github.com/failsafe-go/failsafe-go/hedgepolicy"

	"github.com/staunch/staunch/guard"
)

type hedger struct {
	name   string
	client client
	server *server
}

var hedgers = []hedger{
	{"No hedging", plainClient, noLimiter},
	{"Staunch", staunchClient(guard.Policy{Hedge: guard.Hedge{Enabled: true}}), staunchServer},
	{"failsafe-go", func(base http.RoundTripper) http.RoundTripper {
		return failsafehttp.NewRoundTripper(base, hedgepolicy.NewBuilderWithDelayQuantile[*http.Response](0.955, 1000, 20).WithBudget(budget.New()).Build())
	}, noLimiter},
}

type hedgeResult struct {
	median, p99 time.Duration
	extraCalls  float64
}

func (h hedger) simulate(t *testing.T) hedgeResult {
	w := newWorld(t, 0)
	handler := h.server.protect(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		work := w.lognormal(10*ms, 0.3)
		if w.happens(0.02) {
			work *= 50
		}
		wait(r.Context(), work)
	}), 0)
	var calls atomic.Int64
	call := h.client.callers(w, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		calls.Add(1)
		handler.ServeHTTP(w, r)
	}), 0)

	var mu sync.Mutex
	var latencies []time.Duration
	w.offer(sized(30*time.Second, 2*time.Minute), steady(200), func(at time.Duration) {
		if !call() {
			t.Errorf("%s: the call at %v failed", h.name, at)
		}
		mu.Lock()
		defer mu.Unlock()
		latencies = append(latencies, w.now()-at)
	})
	w.busy.Wait()
	slices.Sort(latencies)
	n := len(latencies)
	return hedgeResult{latencies[n/2], latencies[n*99/100], float64(calls.Load())/float64(n) - 1}
}

func TestHedgingCutsTheTail(t *testing.T) {
	r := newReport(t, "Hedging", "200 calls a second take 10 ms (lognormal, sigma 0.3), but 2% take 50 times as long; all count, from a cold start. "+
		"Staunch has Hedge.Enabled set. failsafe-go hedges at the same quantile, 0.955, of its last 1,000 calls, within its default budget.")
	rows := sized(hedgers[:2], hedgers)
	var b batch
	var results []*hedgeResult
	for _, h := range rows {
		results = append(results, add(&b, h.simulate))
	}
	b.run(t)
	r.table("Client", "Median, ms", "p99, ms", "Extra calls")
	for i, h := range rows {
		r.row(h.name, fmt.Sprintf("%.1f", 1000*results[i].median.Seconds()), fmt.Sprintf("%.1f", 1000*results[i].p99.Seconds()), percent(results[i].extraCalls))
	}
	plain, ours := results[0], results[1]
	gain := float64(plain.p99) / float64(ours.p99)
	r.target(gain >= 5, "Staunch's p99 is %.1f times lower; target 5", gain)
	r.target(ours.extraCalls <= 0.05, "Staunch makes %s more calls; target 5%% at most", percent(ours.extraCalls))
}
