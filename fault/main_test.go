package fault_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"syscall"
	"testing"

	"github.com/staunch/staunch/fault"
	"github.com/staunch/staunch/internal/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

var (
	errMissing  = errors.New("PRIVATE no such row")
	errDeclined = errors.New("PRIVATE declined")
	errBusy     = errors.New("PRIVATE version conflict")
	errDown     = errors.New("PRIVATE storage failed")
	errCorrupt  = errors.New("PRIVATE bad checksum")
	errStrange  = errors.New("PRIVATE unheard of")
	errPanic    = &fault.PanicError{Value: errMissing}
	errRefused  = &net.OpError{Op: "dial", Net: "tcp", Err: syscall.ECONNREFUSED}
	errReset    = &net.OpError{Op: "read", Net: "tcp", Err: syscall.ECONNRESET}
)

type fundsError struct {
	available string
	cause     error
}

func (e *fundsError) Error() string { return "PRIVATE only " + e.available }
func (e *fundsError) Unwrap() error { return e.cause }

var catalog = mustCatalog(
	fault.Is(errMissing, fault.Entry{Code: "missing", Kind: fault.NotFound, Message: "No such order."}),
	fault.Is(errDeclined, fault.Entry{Code: "declined", Kind: fault.FailedPrecondition}),
	fault.Is(errBusy, fault.Entry{Code: "busy", Kind: fault.Aborted}),
	fault.Is(errDown, fault.Entry{Code: "down", Kind: fault.Unavailable}),
	fault.Is(errCorrupt, fault.Entry{Code: "corrupt", Kind: fault.DataLoss}),
	fault.As(fault.Entry{Code: "funds", Kind: fault.FailedPrecondition}, func(e *fundsError) fault.Detail {
		return fault.Detail{Data: map[string]string{"available": e.available}}
	}),
)

func mustCatalog(rules ...fault.Rule) *fault.Catalog {
	c, err := fault.NewCatalog(fault.Config{Rules: rules})
	if err != nil {
		panic(err)
	}
	return c
}

func classify(err error) fault.Verdict { return catalog.Classify(context.Background(), err) }
func wrap(err error) error             { return fmt.Errorf("PRIVATE context: %w", err) }
func both(a, b error) error            { return fmt.Errorf("%w: %w", a, b) }

func cancelled() context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	return ctx
}

// brief gives a verdict's code and class, then whatever else is true of it.
func brief(v fault.Verdict) string {
	text := v.Code + " " + v.Class.String()
	for _, fact := range []struct {
		holds bool
		name  string
	}{
		{v.Unmapped, "unmapped"},
		{v.Transient, "transient"},
		{v.RetryAfter > 0, v.RetryAfter.String()},
		{v.RetriesSpent, "spent"},
		{v.Effect == fault.CallNotApplied, "call-not-applied"},
		{v.Effect == fault.WorkNotApplied, "work-not-applied"},
		{v.Health == fault.Uncounted, "uncounted"},
		{v.Health == fault.Healthy && v.Class > fault.Outcome, "healthy"},
		{v.Rejection, "rejection"},
	} {
		if fact.holds {
			text += " " + fact.name
		}
	}
	return text
}

type cases map[string]struct {
	err  error
	want string
}

func (c cases) run(t *testing.T, ctx context.Context) {
	t.Helper()
	for name, tc := range c {
		if got := brief(catalog.Classify(ctx, tc.err)); got != tc.want {
			t.Errorf("%s: got %q, want %q", name, got, tc.want)
		}
	}
}

const unmapped = "internal bug unmapped"
