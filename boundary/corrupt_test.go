package boundary_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/staunch/staunch/boundary"
	"github.com/staunch/staunch/contract"
	"github.com/staunch/staunch/fault"
)

func corrupting(context.Context) error { contract.Corrupt("the ledger does not balance"); return nil }

func recoveredCorruption() (err error) {
	defer func() { err = fmt.Errorf("recovered: %w", recover().(error)) }()
	return corrupting(context.Background())
}

func TestABrokenContractIsABugWithItsPlaceAndFailsOneUnit(t *testing.T) {
	r := newRig(t)
	_, file, line, _ := runtime.Caller(0)
	_ = r.Do(t.Context(), "job", func(context.Context) error { contract.Require(false, "the amount is positive"); return nil })
	record := r.expect(t, "ERROR job internal")[0]
	text := record.Text("error")
	if !strings.Contains(text, "broken precondition: the amount is positive") || !strings.Contains(text, fmt.Sprintf("%s:%d)", file, line+1)) ||
		record["class"] != "bug" || record["stack"] == nil {
		t.Errorf("logged %v", record)
	}
	if err := r.Do(t.Context(), "next", returning(nil)); err != nil {
		t.Errorf("the next unit: %v", err)
	}
}

func TestCorruptionStopsNewWorkAndLetsTheRestFinish(t *testing.T) {
	for name, work := range map[string]func(context.Context) error{
		"panic":          corrupting,
		"returned":       func(context.Context) error { return errors.Join(errMissing, recoveredCorruption()) },
		"panicked again": func(context.Context) error { panic(recoveredCorruption()) },
	} {
		t.Run(name, func(t *testing.T) {
			r, calls := newRig(t), 0
			b := boundary.New(boundary.Config{Logger: r.Logger(), OnCorrupt: func(error) { calls++; r.expect(t, "ERROR audit internal") }})
			inFlight := b.Do(t.Context(), "in flight", func(ctx context.Context) error {
				_ = b.Do(ctx, "audit", work)
				_ = b.Do(ctx, "audit again", work)
				return b.Do(ctx, "nested", returning(nil))
			})
			v := r.catalog.Classify(t.Context(), b.Do(t.Context(), "new", explode))
			if inFlight != nil || calls != 1 || v.Code != "unavailable" || v.Effect != fault.CallNotApplied {
				t.Errorf("in flight: %v; %d calls of OnCorrupt; new work: %+v", inFlight, calls, v)
			}
		})
	}
}

func TestCorruptionEndsALoop(t *testing.T) {
	r, handled := newRig(t), 0
	b := boundary.New(boundary.Config{Logger: r.Logger(), OnCorrupt: func(error) {}})
	err := boundary.Loop(t.Context(), b, boundary.Worker[string]{
		Operation: "audit",
		Next:      func(context.Context) (string, error) { return fmt.Sprint(handled), nil },
		ID:        func(item string) string { return item },
		Handle:    func(ctx context.Context, _ string) error { handled++; return corrupting(ctx) },
	})
	if err != nil || handled != 1 {
		t.Errorf("Loop = %v, after %d items", err, handled)
	}
}

func TestCorruptionRefusesANewGroupButNotOneInsideWorkInFlight(t *testing.T) {
	r, started := newRig(t), 0
	b := boundary.New(boundary.Config{Logger: r.Logger(), OnCorrupt: func(error) {}})
	start := func(*boundary.Group) { started++ }
	inFlight := b.Do(t.Context(), "in flight", func(ctx context.Context) error {
		_ = b.Do(ctx, "audit", corrupting)
		return b.Group(ctx, "nested", start)
	})
	v := r.catalog.Classify(t.Context(), b.Group(t.Context(), "new", start))
	if inFlight != nil || started != 1 || v.Code != "unavailable" || v.Effect != fault.CallNotApplied {
		t.Errorf("in flight: %v; %d groups started; the new one: %+v", inFlight, started, v)
	}
	if err := b.Wait(t.Context()); err != nil {
		t.Error(err)
	}
	r.expect(t, "ERROR audit internal", "ERROR new unavailable")
}
