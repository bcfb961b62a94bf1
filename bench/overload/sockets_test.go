package overload

import (
	"crypto/sha256"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"
)

// The environment that turns the test binary into a server.
const (
	childServer = "OVERLOAD_SERVER"
	childRounds = "OVERLOAD_ROUNDS"
)

const cpuTime = 2 * ms

func compute(rounds int) (sum [sha256.Size]byte) {
	for range rounds {
		sum = sha256.Sum256(sum[:])
	}
	return sum
}

// roundsFor finds how much computing takes d on an undisturbed core.
func roundsFor(d time.Duration) int {
	const rounds = 10_000
	quickest := time.Hour
	for range 100 {
		start := time.Now()
		compute(rounds)
		quickest = min(quickest, time.Since(start))
	}
	return int(rounds * d / quickest)
}

// serveAsChild prints its address, and serves until its parent closes standard input.
func serveAsChild(name string) {
	rounds, mux := must(strconv.Atoi(os.Getenv(childRounds))), http.NewServeMux()
	mux.HandleFunc("GET /work", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintf(w, "%x", compute(rounds)) })
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	fmt.Println(listener.Addr())
	protection := servers[slices.Index(namesOf(servers), name)]
	go http.Serve(listener, protection.protect(mux, 1)) //nolint:errcheck // the calls fail if it does
	must(io.Copy(io.Discard, os.Stdin))
}

// startChild runs a server on one core until the test ends.
func startChild(t *testing.T, protection *server, rounds int) (url string, transport http.RoundTripper) {
	child := exec.CommandContext(t.Context(), must(os.Executable()))
	child.Env = append(os.Environ(), "GOMAXPROCS=1", childServer+"="+protection.name, childRounds+"="+strconv.Itoa(rounds))
	child.Stderr = os.Stderr
	must(child.StdinPipe()) // so that it ends even if we are killed
	output := must(child.StdoutPipe())
	check(child.Start())
	t.Cleanup(func() { _ = child.Wait() }) // the context has killed it

	var address string
	must(fmt.Fscanln(output, &address))
	pooled := &http.Transport{MaxIdleConnsPerHost: 4096, DialContext: (&net.Dialer{Timeout: time.Second}).DialContext}
	t.Cleanup(pooled.CloseIdleConnections)
	return "http://" + address + "/work", pooled
}

// peakRate keeps a bare server just busy, and returns its answers a second.
func peakRate(t *testing.T, rounds int) float64 {
	const length = 3 * time.Second
	url, transport := startChild(t, noLimiter, rounds)
	var answers tally
	var callers sync.WaitGroup
	start := time.Now()
	for range 4 {
		callers.Go(func() {
			for r := newRequest(url, 0); time.Since(start) < length; {
				answers.count(send(transport, r, time.Second))
			}
		})
	}
	callers.Wait()
	return float64(answers.good.Load()) / time.Since(start).Seconds()
}

var socketPhases = []struct {
	load   float64
	length time.Duration
}{{0.5, 2 * time.Second}, {0.9, 2 * time.Second}, {3, 8 * time.Second}}

// socketGoodputs returns the answers in time a second, in each phase.
func socketGoodputs(t *testing.T, protection *server, told time.Duration, rounds int, capacity float64) (goodputs []float64) {
	url, transport := startChild(t, protection, rounds)
	w, r, tallies := newWorld(t, 0), newRequest(url, told), make([]tally, len(socketPhases))
	for i, phase := range socketPhases {
		// Lateness counts from when a request was due, so a slow generator hides nothing.
		w.offer(w.now()+phase.length, steady(phase.load*capacity), func(at time.Duration) {
			tallies[i].count(send(transport, r, usualDeadline) && w.now()-at < usualDeadline)
		})
	}
	w.busy.Wait()
	for i, phase := range socketPhases {
		goodputs = append(goodputs, float64(tallies[i].good.Load())/phase.length.Seconds())
	}
	return goodputs
}

func TestSocketsWithACPUBoundHandler(t *testing.T) {
	if !*full {
		t.Skip("runs in real time; needs -full")
	}
	rounds, peak := roundsFor(cpuTime), 0.0
	if !t.Run("peak", func(t *testing.T) { peak = peakRate(t, rounds) }) || peak == 0 {
		t.Fatal("the bare server did not answer")
	}
	r := newReport(t, "Real sockets, CPU-bound", fmt.Sprintf("Answers a second within 250 ms, over HTTP/1.1 on loopback. The server is a process with GOMAXPROCS=1, "+
		"and its handler computes for %v. Kept just busy with no limiter, it peaks at %.0f a second. Open-loop callers, who hang up at their deadline, "+
		"then offer multiples of that in turn. The static limit is 2.", cpuTime, peak))
	heads := []string{"Server"}
	for _, phase := range socketPhases {
		heads = append(heads, fmt.Sprintf("%g× for %g s", phase.load, phase.length.Seconds()))
	}
	r.table(append(heads, "At 3×, share of the peak")...)
	measure := func(name string, protection *server, told time.Duration) (share float64) {
		t.Run(name, func(t *testing.T) {
			goodputs, cells := socketGoodputs(t, protection, told, rounds, peak), []string{name}
			for _, goodput := range goodputs {
				cells = append(cells, fmt.Sprintf("%.0f", goodput))
			}
			share = goodputs[len(goodputs)-1] / max(peak, slices.Max(goodputs))
			r.row(append(cells, percent(share))...)
		})
		return share
	}
	worst := min(measure("Staunch", staunchServer, usualDeadline), measure("Staunch, no deadline sent", staunchServer, 0))
	for _, peer := range servers[1:] {
		measure(peer.name, peer, usualDeadline)
	}
	r.target(worst >= 0.8, "Staunch: %s of the peak at worst; target 80%%", percent(worst))
}
