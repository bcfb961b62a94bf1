package boundary_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/staunch/staunch/boundary"
	"github.com/staunch/staunch/fault"
	"github.com/staunch/staunch/internal/mark"
	"github.com/staunch/staunch/internal/scope"
	"github.com/staunch/staunch/internal/testkit"
	"github.com/staunch/staunch/redact"
)

func TestTheRecordSaysWhatHappenedWithoutSecrets(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		trace := scope.Trace{Parent: "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01"}
		ctx := scope.With(t.Context(), &scope.Request{ID: "req-1", Trace: trace, Transport: transport{}})
		_ = r.Do(ctx, "outer", func(ctx context.Context) error {
			boundary.Attach(ctx, slog.Int("order", 1), slog.Int("tenant", 1), slog.String("password", "hunter22"))
			return r.Do(ctx, "inner", func(ctx context.Context) error {
				boundary.Attach(ctx, slog.Int("order", 2), slog.Int("order", 3), slog.String("code", "mine"), slog.String("level", "mine"))
				time.Sleep(time.Microsecond)
				return errors.New("open postgres://app:hunter22@db/shop")
			})
		})
		got := r.expect(t, "ERROR inner internal")[0]
		delete(got, "time")
		want := testkit.Record{
			"level": "ERROR", "msg": "operation failed", "operation": "inner", "code": "internal", "class": "bug", "unmapped": true,
			"duration": 1000.0, "request_id": "req-1", "trace_id": trace.ID(), "path": "/orders",
			"error": "open postgres://app:[REDACTED]@db/shop", "order": 3.0, "tenant": 1.0, "password": "[REDACTED]",
		}
		if !maps.Equal(got, want) {
			t.Errorf("got  %v\nwant %v", got, want)
		}
	})
}

func TestAPanicIsLoggedWithItsStackAndWithoutSecrets(t *testing.T) {
	r := newRig(t)
	err := r.Do(t.Context(), "job", func(context.Context) error { panic(struct{ User, Password string }{"app", "hunter22"}) })
	record := r.expect(t, "ERROR job internal")[0]
	if _, ok := errors.AsType[*fault.PanicError](err); !ok || record["unmapped"] != nil ||
		!strings.Contains(record.Text("stack"), "log_test.go") || strings.Contains(r.String(), "hunter22") {
		t.Errorf("got %v\n%s", err, r.String())
	}
}

func TestAUnitKeepsABoundedNumberOfAttributes(t *testing.T) {
	r := newRig(t)
	_ = r.Do(t.Context(), "job", func(ctx context.Context) error {
		for i := range 100 {
			boundary.Attach(ctx, slog.Int(fmt.Sprint("n", i), i))
		}
		return errDown
	})
	if record := r.expect(t, "ERROR job down")[0]; record["n63"] == nil || record["n64"] != nil {
		t.Errorf("got %v", record)
	}
}

type terseError struct {
	text  string
	cause error
}

func (e *terseError) Error() string { return e.text }
func (e *terseError) Unwrap() error { return e.cause }

func TestTheWholeChainIsLoggedHoweverOddItIs(t *testing.T) {
	cycle := &terseError{text: "again"}
	cycle.cause = cycle
	for want, err := range map[string]error{
		"^load: terse; caused by: unheard of$": fmt.Errorf("load: %w", &terseError{"terse", errStrange}),
		`^password=\[REDACTED]$`:               redact.Error(errors.New("password=hunter22")),
		"^again$":                              cycle,
		"terseError, with no text$":            &terseError{},
		"terseError, whose Error method":       (*terseError)(nil),
		"panicked; caused by: unheard of$":     errors.Join((*terseError)(nil), errStrange),
	} {
		r := newRig(t)
		_ = r.Do(t.Context(), "outer", func(ctx context.Context) error { return r.Do(ctx, "job", returning(err)) })
		if got := r.expect(t, "ERROR job internal")[0].Text("error"); !regexp.MustCompile(want).MatchString(got) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestRejectionsAreLoggedInSummary(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		reject := func(operation string, times int) {
			for range times {
				_ = r.Do(t.Context(), operation, returning(&mark.Mark{Code: mark.Unavailable, Rejection: true}))
			}
		}
		reject("pay", 100)
		reject("ship", 1)
		time.Sleep(11 * time.Second)
		reject("pay", 3)
		_ = r.Wait(t.Context())
		records := r.expect(t, "ERROR pay unavailable", "ERROR ship unavailable", "WARN pay unavailable", "ERROR pay unavailable", "WARN pay unavailable")
		if records[2]["count"] != 99.0 || records[4]["count"] != 2.0 || len(r.events) != 104 {
			t.Errorf("%d events\n%s", len(r.events), r.String())
		}
	})
}

func TestOperationsPastTheLimitShareOneSummary(t *testing.T) {
	r := newRig(t)
	for i := range 2000 {
		_ = r.Do(t.Context(), fmt.Sprint(i), returning(nil))
	}
	for _, name := range []string{"a", "b"} {
		_ = r.Do(t.Context(), name, returning(&mark.Mark{Code: mark.Unavailable, Rejection: true}))
	}
	_ = r.Wait(t.Context())
	r.expect(t, "ERROR a unavailable", "WARN (other) unavailable")
}

func BenchmarkWrapClassifyAndLog(b *testing.B) {
	edge := boundary.New(boundary.Config{Logger: slog.New(slog.NewJSONHandler(io.Discard, nil)), Errors: newRig(b).catalog})
	for b.Loop() {
		_ = edge.Do(b.Context(), "job", func(context.Context) error {
			return fmt.Errorf("checkout: %w", fmt.Errorf("load order: %w", fmt.Errorf("query: %w", errDown)))
		})
	}
}
