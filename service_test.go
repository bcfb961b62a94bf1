package staunch_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/staunch/staunch"
	"github.com/staunch/staunch/fault"
	"github.com/staunch/staunch/guard"
	"github.com/staunch/staunch/internal/testkit"
	"github.com/staunch/staunch/observe"
)

const password = "hunter2-Zq81"

var errDatabase = errors.New("connect to postgres://shop:" + password + "@db.internal/shop")

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newService(t *testing.T, config staunch.Config) (*staunch.Service, *testkit.Log) {
	log := new(testkit.Log)
	config.Name, config.Logger = "shop", log.Logger()
	svc, err := staunch.New(config)
	check(t, err)
	return svc, log
}

func wantMentions(t *testing.T, err error, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if err == nil || !strings.Contains(err.Error(), text) {
			t.Errorf("got %v, want it to say %q", err, text)
		}
	}
}

func TestNewReportsEveryProblem(t *testing.T) {
	for _, config := range []staunch.Config{{DrainDelay: -1}, {DrainTimeout: -1}, {CleanupTimeout: -1}} {
		_, err := staunch.New(config)
		wantMentions(t, err, "Name", "negative")
	}
}

func TestLoggerRedactsAndNamesTheService(t *testing.T) {
	svc, log := newService(t, staunch.Config{Version: "1.2.3"})
	svc.Logger().Info("hello", "error", errDatabase)
	r := log.Records()[0]
	if r["service"] != svc.Name() || r["version"] != "1.2.3" || r["environment"] != "unknown" || strings.Contains(log.String(), password) {
		t.Errorf("record = %v", r)
	}
}

func TestGuardAndBoundaryShareTheCatalogAndObserver(t *testing.T) {
	errDeclined := errors.New("declined")
	catalog, err := fault.NewCatalog(fault.Config{Rules: []fault.Rule{fault.Is(errDeclined, fault.Entry{Code: "declined", Kind: fault.FailedPrecondition})}})
	check(t, err)
	codes := map[observe.Type]string{}
	svc, _ := newService(t, staunch.Config{Errors: catalog, Observer: observe.Func(func(_ context.Context, e observe.Event) { codes[e.Type] = e.Verdict.Code })})
	payments, err := svc.Guard("payments", guard.Policy{})
	check(t, err)
	err = svc.Boundary().Do(t.Context(), "pay", func(ctx context.Context) error {
		_, err := guard.Call(ctx, payments, func(context.Context) (int, error) { return 0, errDeclined })
		return err
	})
	if !errors.Is(err, errDeclined) || codes[observe.Call] != "declined" || codes[observe.Work] != "declined" || svc.Errors() != catalog {
		t.Errorf("got %v, %v", err, codes)
	}
}

func TestGuardNeedsANameOfItsOwn(t *testing.T) {
	svc, _ := newService(t, staunch.Config{})
	_, err := svc.Guard("payments", guard.Policy{})
	check(t, err)
	_, err = svc.Guard("payments", guard.Policy{})
	wantMentions(t, err, "already", "payments")
	_, err = svc.Guard("", guard.Policy{})
	wantMentions(t, err, "Name")
}
