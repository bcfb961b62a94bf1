package boundary_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"testing"

	"github.com/staunch/staunch/boundary"
	"github.com/staunch/staunch/fault"
)

func TestTheInnermostBoundaryLogsOnce(t *testing.T) {
	const inner = "ERROR inner network_failure"
	for name, tc := range map[string]struct {
		cause  error
		onward func(error) error
		want   []string
	}{
		"wrapped":                 {errRefused, func(err error) error { return fmt.Errorf("a: %w", fault.Permanent(err)) }, []string{inner}},
		"joined with an outcome":  {errRefused, func(err error) error { return errors.Join(errMissing, err, err) }, []string{inner}},
		"named as an outcome":     {errRefused, func(err error) error { return fmt.Errorf("%w: %w", errMissing, err) }, []string{inner}},
		"named as a failure":      {errRefused, func(err error) error { return fmt.Errorf("%w: %w", errDown, err) }, []string{inner}},
		"an outcome":              {errMissing, func(err error) error { return err }, []string{"DEBUG inner missing"}},
		"an outcome made graver":  {errMissing, func(err error) error { return fmt.Errorf("%w: %w", errDown, err) }, []string{"DEBUG inner missing", "ERROR outer down"}},
		"joined with a new bug":   {errRefused, func(err error) error { return errors.Join(err, errStrange) }, []string{inner, "ERROR outer internal"}},
		"beside a failed cleanup": {errRefused, func(err error) error { return fmt.Errorf("%w; undo: %w", err, errRefused) }, []string{inner, "ERROR outer network_failure"}},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			err := r.Do(t.Context(), "outermost", func(ctx context.Context) error {
				return r.Do(ctx, "outer", func(ctx context.Context) error { return tc.onward(r.Do(ctx, "inner", returning(tc.cause))) })
			})
			records := r.expect(t, tc.want...)
			if !errors.Is(err, tc.cause) || len(r.Where("request_id", records[0].Text("request_id"))) != len(records) {
				t.Errorf("got %v\n%s", err, r.String())
			}
		})
	}
}

func TestASharedErrorIsLoggedForEachRequest(t *testing.T) {
	r := newRig(t)
	cached := r.Do(t.Context(), "first", returning(errDown))
	_ = r.Do(t.Context(), "second", func(ctx context.Context) error { return r.Do(ctx, "cache", returning(cached)) })
	if records := r.expect(t, "ERROR first down", "ERROR cache down"); records[0]["request_id"] == records[1]["request_id"] {
		t.Error("two requests share an id")
	}
}

func TestAReportedErrorIsNotLoggedAgain(t *testing.T) {
	r := newRig(t)
	_ = r.Do(t.Context(), "job", func(ctx context.Context) error {
		if boundary.Report(ctx, nil).Class != fault.Success || boundary.Report(ctx, errDown).Code != "down" {
			t.Error("wrong verdict")
		}
		return fmt.Errorf("load: %w", errDown)
	})
	r.expect(t, "ERROR job down")
}

func TestAContextThatTheWorkCancelledHidesNoError(t *testing.T) {
	r := newRig(t)
	_ = r.Do(t.Context(), "job", func(ctx context.Context) error {
		ctx, cancel := context.WithCancelCause(ctx)
		cancel(errStrange) // as errgroup does
		boundary.Report(ctx, errStrange)
		return nil
	})
	r.expect(t, "ERROR job internal")
}

func TestOutsideAnyUnitReportUsesTheDefaultLogger(t *testing.T) {
	r := newRig(t)
	defer slog.SetDefault(slog.Default())
	slog.SetDefault(r.Logger())
	boundary.Attach(t.Context(), slog.Int("order", 7))
	boundary.Report(t.Context(), errStrange)
	r.expect(t, "ERROR unknown internal")
	if id := boundary.RequestID(t.Context()); id != "" {
		t.Errorf("got id %q", id)
	}
}
