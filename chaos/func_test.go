package chaos_test

import (
	"context"
	"errors"
	"io"
	"net"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/staunch/staunch/chaos"
)

var errBoom = errors.New("boom")

func is(target error) func(error) bool {
	return func(err error) bool { return errors.Is(err, target) }
}

func isNetError(op string, errno syscall.Errno) func(error) bool {
	return func(err error) bool {
		netErr, ok := errors.AsType[*net.OpError](err)
		return ok && netErr.Op == op && errors.Is(err, errno)
	}
}

var (
	isReset   = isNetError("read", syscall.ECONNRESET)
	isRefused = isNetError("dial", syscall.ECONNREFUSED)
)

func panicOf(fn func()) (value any) {
	defer func() { value = recover() }()
	fn()
	return nil
}

// callerFaults are what Func and Transport have in common, under a deadline of a minute.
var callerFaults = []struct {
	name    string
	fault   chaos.Fault
	wantErr func(error) bool
	runs    int
	takes   time.Duration
}{
	{"pass", chaos.Pass(), is(nil), 1, 0},
	{"pass after work", chaos.Pass().AfterWork(), is(nil), 1, 0},
	{"latency", chaos.Latency(time.Second), is(nil), 1, time.Second},
	{"latency past the deadline", chaos.Latency(time.Hour), is(context.DeadlineExceeded), 0, time.Minute},
	{"error", chaos.Error(errBoom), is(errBoom), 0, 0},
	{"late error after work", chaos.Error(errBoom).Delayed(time.Second).AfterWork(), is(errBoom), 1, time.Second},
	{"hang", chaos.Hang(), is(context.DeadlineExceeded), 0, time.Minute},
	{"hang after work", chaos.Hang().AfterWork(), is(context.DeadlineExceeded), 1, time.Minute},
	{"refuse", chaos.Refuse(), isRefused, 0, 0},
	{"refuse after work", chaos.Refuse().AfterWork(), isRefused, 0, 0},
	{"reset", chaos.Reset(), isReset, 0, 0},
	{"lost response", chaos.LoseResponse(), isReset, 1, 0},
	{"cut body", chaos.CutBody(-1), is(io.ErrUnexpectedEOF), 1, 0},
}

func TestFunc(t *testing.T) {
	for _, test := range callerFaults {
		t.Run(test.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
				defer cancel()
				runs, start := 0, time.Now()
				got, err := chaos.Func(chaos.NewScript(test.fault), func(context.Context) (bool, error) {
					runs++
					return true, nil
				})(ctx)
				if !test.wantErr(err) || got != (err == nil) || runs != test.runs || time.Since(start) != test.takes {
					t.Errorf("got %v, %v after %d runs and %v", got, err, runs, time.Since(start))
				}
			})
		})
	}
}

func TestFuncStatusPanicAndOwnError(t *testing.T) {
	script := chaos.NewScript(chaos.Status(503), chaos.Panic("oops"))
	fn := chaos.Func(script, func(context.Context) (int, error) { return 1, errBoom })
	if _, err := fn(t.Context()); err == nil || err.Error() != "chaos: status 503" {
		t.Errorf("status: got %v", err)
	}
	if got := panicOf(func() { _, _ = fn(t.Context()) }); got != "oops" {
		t.Errorf("panic: got %v", got)
	}
	if n, err := fn(t.Context()); n != 1 || !errors.Is(err, errBoom) {
		t.Errorf("pass: got %d, %v", n, err)
	}
}

func TestMeaninglessFaultsPanic(t *testing.T) {
	for name, build := range map[string]func(){
		"nil error":  func() { chaos.Error(nil) },
		"status 199": func() { chaos.Status(199) },
		"status 600": func() { chaos.Status(600) },
	} {
		if panicOf(build) == nil {
			t.Errorf("%s was accepted", name)
		}
	}
}
