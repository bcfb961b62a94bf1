package sql_test

import (
	"context"
	"errors"
	"testing"

	"github.com/staunch/staunch"
	"github.com/staunch/staunch/fault"
	"github.com/staunch/staunch/guard"
	"github.com/staunch/staunch/internal/testkit"
	"github.com/staunch/staunch/sqlfault"
)

var (
	errNotFound = errors.New("no such order")
	errExists   = errors.New("order exists")
	meanings    = sqlfault.Meanings{NoRows: errNotFound, Duplicate: errExists}
)

type verdict struct {
	code      string
	transient bool
	effect    fault.Effect
}

var (
	notFound = verdict{"order_not_found", false, fault.MayHaveApplied}
	exists   = verdict{"order_exists", false, fault.CallNotApplied}
	conflict = verdict{"aborted", true, fault.CallNotApplied}
	busy     = verdict{"dependency_unavailable", true, fault.CallNotApplied}
	shutDown = verdict{"dependency_unavailable", true, fault.MayHaveApplied}
	lost     = verdict{"network_failure", true, fault.MayHaveApplied}
	unsent   = verdict{"network_failure", true, fault.CallNotApplied}
	timeout  = verdict{"timeout", true, fault.MayHaveApplied}
	unknown  = verdict{"outcome_unknown", false, fault.MayHaveApplied}
	bug      = verdict{"internal", false, fault.MayHaveApplied}
)

func newService(t *testing.T) (*staunch.Service, *testkit.Log) {
	t.Helper()
	catalog, err := fault.NewCatalog(fault.Config{Rules: []fault.Rule{
		fault.Is(errNotFound, fault.Entry{Code: "order_not_found", Kind: fault.NotFound}),
		fault.Is(errExists, fault.Entry{Code: "order_exists", Kind: fault.AlreadyExists}),
	}})
	must(t, err)
	log := new(testkit.Log)
	svc, err := staunch.New(staunch.Config{Name: "shop", Errors: catalog, Logger: log.Logger()})
	must(t, err)
	return svc, log
}

func newGuard(t *testing.T, policy guard.Policy) *guard.Guard {
	t.Helper()
	svc, _ := newService(t)
	g, err := svc.Guard("database", policy)
	must(t, err)
	return g
}

// expect translates err, and checks its verdict.
func expect(t *testing.T, err error, want verdict) {
	t.Helper()
	svc, _ := newService(t)
	v := svc.Errors().Classify(t.Context(), sqlfault.Translate(t.Context(), err, meanings))
	if got := (verdict{v.Code, v.Transient, v.Effect}); got != want {
		t.Errorf("%v: got %+v, want %+v", err, got, want)
	}
}

// expectQuiet runs work whose caller hangs up, and checks that it is no alarm.
func expectQuiet(t *testing.T, work func(ctx context.Context, hangUp func()) error) {
	t.Helper()
	svc, log := newService(t)
	ctx, hangUp := context.WithCancel(t.Context())
	defer hangUp()
	err := svc.Boundary().Do(ctx, "work", func(ctx context.Context) error {
		return sqlfault.Translate(ctx, work(ctx, hangUp), meanings)
	})
	if v := svc.Errors().Classify(ctx, err); v.Class != fault.Cancelled || len(log.Where("level", "ERROR")) > 0 {
		t.Errorf("%v is %s, and the log has:\n%s", err, v.Code, log)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
