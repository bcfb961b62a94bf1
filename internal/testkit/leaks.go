package testkit

import (
	"flag"
	"fmt"
	"os"
	"runtime"
	"runtime/pprof"
	"testing"
	"time"
)

// Main runs a package's tests, and fails them if goroutines outlive them. Each
// open HTTP or gRPC connection has goroutines, so it finds those too.
func Main(m *testing.M) {
	before := runtime.NumGoroutine()
	if status := m.Run(); status != 0 {
		os.Exit(status)
	}
	if fuzzing := flag.Lookup("test.fuzz").Value.String() != ""; fuzzing {
		return // the fuzzer keeps goroutines of its own
	}
	if !Eventually(func() bool { return runtime.NumGoroutine() <= before }) {
		fmt.Fprintln(os.Stderr, "goroutines outlived the tests:")
		_ = pprof.Lookup("goroutine").WriteTo(os.Stderr, 1) // we fail either way
		os.Exit(1)
	}
}

// Eventually waits up to 10 seconds for something that gives no signal, such as
// the other end of a real socket noticing that it was closed.
func Eventually(done func() bool) bool {
	for start := time.Now(); !done(); time.Sleep(time.Millisecond) {
		if time.Since(start) > 10*time.Second {
			return false
		}
	}
	return true
}
