package overload

import (
	"fmt"
	"slices"
	"testing"
	"time"
)

type chainRow struct {
	name  string
	hop   hop
	depth int
	// stateless clients treat each request alike, so a few show all there is.
	stateless bool
}

var staunchChains = []chainRow{
	{name: "Staunch, HTTP, three deep", hop: httpHop, depth: 3},
	{name: "Staunch, HTTP, five deep", hop: httpHop, depth: 5},
	{name: "Staunch, gRPC, three deep", hop: grpcHop, depth: 3},
	{name: "Staunch, gRPC, five deep", hop: grpcHop, depth: 5},
}

var peerChains = []chainRow{
	{"go-retryablehttp, three deep", peerHop(retryableClient), 3, true},
	{"failsafe-go, three deep", peerHop(failsafeRetry), 3, true},
	{"failsafe-go with its budget, three deep", peerHop(failsafeBudget), 3, false},
	{"failsafe-go with budget and breaker, three deep", peerHop(failsafeBreaker), 3, false},
}

// runChains prints a figure for each chain at each rate, and returns Staunch's.
func runChains(r *report, failures chain, peers []chainRow, format string, figure func(chainResult) float64) (ours []float64) {
	chains := sized(staunchChains[1:3], staunchChains)
	rates, rows := sized([]float64{10}, []float64{10, 100, 800}), slices.Concat(chains, peers)
	var b batch
	heads, results := []string{"Client"}, make([][]*chainResult, len(rows))
	for _, rate := range rates {
		heads = append(heads, fmt.Sprintf("%g/s", rate))
		for i, row := range rows {
			c := failures
			if c.hop, c.depth, c.rate, c.length = row.hop, row.depth, rate, 2*time.Minute; row.stateless {
				c.length = scaled(time.Second, 1000/rate)
			}
			results[i] = append(results[i], add(&b, c.simulate))
		}
	}
	b.run(r.t)
	r.table(heads...)
	for i, row := range rows {
		cells := []string{row.name}
		for _, result := range results[i] {
			if cells = append(cells, fmt.Sprintf(format, figure(*result))); i < len(chains) {
				ours = append(ours, figure(*result))
			}
		}
		r.row(cells...)
	}
	return ours
}

func TestRetryStormsDoNotForm(t *testing.T) {
	r := newReport(t, "Retry storms", "Calls that reach the last service of a chain for each request, over two minutes. It fails every call after 10 ms. "+
		"Staunch's breaker is off, and its gRPC method is declared idempotent. go-retryablehttp is on its defaults (five attempts). "+clientSettings+
		" The two clients that keep no state get 1,000 requests at each rate.")
	calls := runChains(r, chain{lastFails: 1}, sized(nil, peerChains), "%.3f", func(c chainResult) float64 { return c.callsPerRequest })
	r.target(slices.Max(calls) <= 1.15, "Staunch: %.3f at worst; target 1.15 at most", slices.Max(calls))
	if slices.Min(calls) < 1 {
		t.Errorf("%.3f calls for each request: something other than the retry rules held them back", slices.Min(calls))
	}
}

func TestRetriesHideRandomFailures(t *testing.T) {
	r := newReport(t, "Random failures", "Requests that succeed in the same chains, when every service fails 2% of its calls at random.")
	success := runChains(r, chain{lastFails: 0.02, othersFail: 0.02}, nil, "%.3f%%", func(c chainResult) float64 { return 100 * c.success })
	r.target(slices.Min(success) >= 99.9, "Staunch: %.3f%% at worst; target 99.9%%", slices.Min(success))
}
