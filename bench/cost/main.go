// Command cost times one call of each feature beside its peers, on one core and
// on two, and exits 1 if a target is missed.
package main

import (
	"flag"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"
)

// row is one piece of work. Its first contender is Staunch.
type row struct {
	name       string
	contenders []contender
	// Staunch must run at least this many times as fast as that contender.
	versus   string
	atLeast  float64
	noAllocs bool
	// callers is how many goroutines call on each core; 0 means one.
	callers int
}

// contender prepares one way to do the work. The function that it returns does
// the work once, and reports whether it went as it should.
type contender struct {
	name    string
	prepare func(cleanup func(func())) func() bool
}

var rows = []row{guardedCall, guardedCallWithoutTimeouts, rejection, errorPath, cleanText, logLine, httpMiddleware, grpcMiddleware}

func main() {
	testing.Init()
	only := flag.String("only", "", "run only the rows whose name holds this")
	rounds := flag.Int("rounds", 15, "rounds to take the median of")
	each := flag.Duration("time", 150*time.Millisecond, "time for each contender in each round")
	flag.Parse()
	check(flag.Set("test.benchtime", each.String()))

	met := true
	for _, r := range rows {
		if strings.Contains(r.name, *only) {
			met = r.report(*rounds) && met
		}
	}
	if !met {
		os.Exit(1)
	}
}

func (r row) report(rounds int) bool {
	one, two := r.measure(1, rounds), r.measure(2, rounds)
	fmt.Printf("\n### %s\n\n| | 1 core, ns | 2 cores, ns | allocations |\n|---|--:|--:|--:|\n", r.name)
	for i, c := range r.contenders {
		fmt.Printf("| %s | %.0f | %.0f | %d |\n", c.name, median(one[i].nanos), median(two[i].nanos), one[i].allocs)
	}
	peer := slices.IndexFunc(r.contenders, func(c contender) bool { return c.name == r.versus })
	speedOne, speedTwo := speedup(one[0], one[peer]), speedup(two[0], two[peer])
	met := min(speedOne, speedTwo) >= r.atLeast && (!r.noAllocs || one[0].allocs == 0)
	fmt.Printf("\nSpeed against %s: %.2f× and %.2f×; target %.2f×: %s\n", r.versus, speedOne, speedTwo, r.atLeast, map[bool]string{true: "met", false: "MISSED"}[met])
	return met
}

type result struct {
	nanos  []float64 // a round each
	allocs int64
}

// measure lets the contenders take turns, so that a noisy moment hits them all.
func (r row) measure(cores, rounds int) []result {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(cores))
	results := make([]result, len(r.contenders))
	for range rounds {
		for i, c := range r.contenders {
			timed := testing.Benchmark(func(b *testing.B) {
				work := c.prepare(b.Cleanup)
				b.SetParallelism(max(1, r.callers))
				b.ResetTimer()
				b.RunParallel(func(pb *testing.PB) {
					for pb.Next() {
						if !work() {
							panic(c.name + " did not do the work of " + r.name)
						}
					}
				})
				b.StopTimer()
			})
			results[i].nanos = append(results[i].nanos, float64(timed.T)/float64(timed.N))
			results[i].allocs = timed.AllocsPerOp()
		}
	}
	return results
}

func speedup(ours, theirs result) float64 {
	ratios := make([]float64, len(ours.nanos))
	for i := range ratios {
		ratios[i] = theirs.nanos[i] / ours.nanos[i]
	}
	return median(ratios)
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
