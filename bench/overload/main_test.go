package overload

import (
	"flag"
	"fmt"
	"os"
	"runtime/debug"
	"strings"
	"testing"
	"testing/synctest"
)

var (
	full   = flag.Bool("full", false, "run every scenario at its whole length, beside the peers")
	charts = flag.String("charts", "", "with -full, the directory to draw the charts in")
	seed   = flag.Uint64("seed", 1, "the seed of the arrivals and the work")
)

func TestMain(m *testing.M) {
	if name := os.Getenv(childServer); name != "" {
		serveAsChild(name)
		return
	}
	debug.SetGCPercent(800) // the heap is small, and nearly all of it garbage
	m.Run()
}

// sized chooses between the quick run's value and the full run's.
func sized[T any](quick, whole T) T {
	if *full {
		return whole
	}
	return quick
}

// batch is a set of simulations.
type batch []func(*testing.T)

// add puts in a simulation, whose result is there once the batch has run.
func add[T any](b *batch, simulate func(*testing.T) T) *T {
	result := new(T)
	*b = append(*b, func(t *testing.T) { *result = simulate(t) })
	return result
}

// run gives each simulation its own virtual time, on all cores.
func (b batch) run(t *testing.T) {
	if !t.Run("simulate", func(t *testing.T) {
		for _, simulate := range b {
			t.Run("", func(t *testing.T) {
				t.Parallel()
				synctest.Test(t, simulate)
			})
		}
	}) {
		t.FailNow()
	}
}

// report is one part's Markdown.
type report struct {
	strings.Builder
	t *testing.T
}

func newReport(t *testing.T, title, method string) *report {
	r := &report{t: t}
	fmt.Fprintf(r, "\n### %s\n\n%s\n", title, method)
	t.Cleanup(func() {
		if *full {
			fmt.Println(r.String())
		} else {
			t.Log(r.String())
		}
	})
	return r
}

func (r *report) table(heads ...string) {
	fmt.Fprintf(r, "\n| %s |\n|---|%s\n", strings.Join(heads, " | "), strings.Repeat("--:|", len(heads)-1))
}

func (r *report) row(cells ...string) { fmt.Fprintf(r, "| %s |\n", strings.Join(cells, " | ")) }

// target states a figure that Staunch must reach, and fails the test if it did not.
func (r *report) target(met bool, format string, a ...any) {
	r.t.Helper()
	text, verdict := fmt.Sprintf(format, a...), "met"
	if !met {
		verdict = "MISSED"
		r.t.Error("missed: " + text)
	}
	fmt.Fprintf(r, "\n%s: %s\n", text, verdict)
}

func percent(share float64) string { return fmt.Sprintf("%.1f%%", 100*share) }

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
