package fault_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/staunch/staunch/fault"
)

func TestTwoWrapVerbsWrittenAsAListHideNothing(t *testing.T) {
	missing, broken := errors.New("no such order"), errors.New("disk; and more")
	catalog, err := fault.NewCatalog(fault.Config{Rules: []fault.Rule{fault.Is(missing, fault.Entry{Code: "missing", Kind: fault.NotFound})}})
	if err != nil {
		t.Fatal(err)
	}
	for format, want := range map[string]fault.Class{
		"%w: %w":                   fault.Outcome,
		"load a, b and c: %w: %w":  fault.Outcome,
		"%w: query orders: %w":     fault.Outcome,
		"%w (%w)":                  fault.Outcome,
		"%w; close: %w":            fault.Bug,
		"%w, %w":                   fault.Bug,
		"%w\n%w":                   fault.Bug,
		"%w and then %w":           fault.Bug,
		"%w (rollback failed: %w)": fault.Bug,
		"%w: cleanup: %w":          fault.Bug,
	} {
		if got := catalog.Classify(t.Context(), fmt.Errorf(format, missing, broken)).Class; got != want {
			t.Errorf("%q is a %v, want a %v", format, got, want)
		}
	}
}
