package sqlfault_test

import (
	"context"
	"errors"
	"net"
	"syscall"
	"testing"
	"time"

	"github.com/staunch/staunch/fault"
	"github.com/staunch/staunch/internal/testkit"
	"github.com/staunch/staunch/sqlfault"
	"github.com/staunch/staunch/sqlfault/testdata/pgconn"
	"github.com/staunch/staunch/sqlfault/testdata/sqlite"
)

func TestMain(m *testing.M) { testkit.Main(m) }

var (
	errNotFound = errors.New("no such order")
	errExists   = errors.New("order exists")
	meanings    = sqlfault.Meanings{NoRows: errNotFound, Duplicate: errExists}

	errReset = &net.OpError{Op: "read", Err: syscall.ECONNRESET}
)

func postgres(state string) error { return &pgconn.PgError{Code: state} }
func modernc(code int) error      { return &sqlite.Error{Result: code} }

func closedConnection(safe bool) error {
	return &pgconn.ClientError{Err: errors.New("conn closed"), Safe: safe}
}

// verdict is the part of a fault.Verdict that this package decides.
type verdict struct {
	code      string
	transient bool
	effect    fault.Effect
	health    fault.Health
}

var (
	notFound    = verdict{"order_not_found", false, fault.MayHaveApplied, fault.Healthy}
	exists      = verdict{"order_exists", false, fault.CallNotApplied, fault.Healthy}
	conflict    = verdict{"aborted", true, fault.CallNotApplied, fault.Healthy}
	busy        = verdict{"dependency_unavailable", true, fault.CallNotApplied, fault.Uncounted}
	refused     = verdict{"dependency_unavailable", true, fault.CallNotApplied, fault.Failing}
	shutDown    = verdict{"dependency_unavailable", true, fault.MayHaveApplied, fault.Failing}
	lost        = verdict{"network_failure", true, fault.MayHaveApplied, fault.Failing}
	broken      = verdict{"dependency_failed", true, fault.MayHaveApplied, fault.Failing}
	timeout     = verdict{"timeout", true, fault.MayHaveApplied, fault.Failing}
	unknown     = verdict{"outcome_unknown", false, fault.MayHaveApplied, fault.Failing}
	callerLeft  = verdict{"cancelled", false, fault.MayHaveApplied, fault.Uncounted}
	unmappedBug = verdict{"unmapped", false, fault.MayHaveApplied, fault.Failing}
)

func (v verdict) notApplied() verdict {
	v.effect = fault.CallNotApplied
	return v
}

// check compares the verdict on err, and sees that err still holds its cause.
func check(t *testing.T, ctx context.Context, err, cause error, want verdict) {
	t.Helper()
	catalog, problem := fault.NewCatalog(fault.Config{Rules: []fault.Rule{
		fault.Is(errNotFound, fault.Entry{Code: "order_not_found", Kind: fault.NotFound}),
		fault.Is(errExists, fault.Entry{Code: "order_exists", Kind: fault.AlreadyExists}),
	}})
	if problem != nil {
		t.Fatal(problem)
	}
	v := catalog.Classify(ctx, err)
	got := verdict{v.Code, v.Transient, v.Effect, v.Health}
	if v.Unmapped {
		got.code = "unmapped"
	}
	if got != want {
		t.Errorf("%v: got %+v, want %+v", err, got, want)
	}
	if !errors.Is(err, cause) {
		t.Errorf("%v has lost its cause", err)
	}
}

func hungUp(t *testing.T) context.Context {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	return ctx
}

func expired(t *testing.T) context.Context {
	ctx, cancel := context.WithDeadline(t.Context(), time.Time{})
	t.Cleanup(cancel)
	return ctx
}
