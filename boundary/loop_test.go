package boundary_test

import (
	"context"
	"fmt"
	"io"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/staunch/staunch/boundary"
)

// worker offers the items in order, and notes those that it is given.
func worker(handled *[]string, items ...string) boundary.Worker[string] {
	return boundary.Worker[string]{
		Operation: "job",
		ID:        func(item string) string { return item },
		Next: func(context.Context) (item string, err error) {
			if len(items) == 0 {
				return "", io.EOF
			}
			switch item, items = items[0], items[1:]; item {
			case "source fails":
				return "", fmt.Errorf("read: %w", io.EOF)
			case "source panics":
				panic("oops")
			}
			return item, nil
		},
		Handle: func(ctx context.Context, item string) error {
			switch *handled = append(*handled, item); item {
			case "panics":
				panic("oops")
			case "fails":
				return errDown
			case "hangs":
				return untilCancelled(ctx)
			case "slow":
				time.Sleep(5 * time.Second)
			}
			return ctx.Err()
		},
	}
}

func TestALoopGoesOnAndDoesNotTakeTheBadItemAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		var handled, aside []string
		w := worker(&handled, "panics", "a", "panics", "fails", "source fails", "source panics", "fails", "b")
		w.SetAside = func(_ context.Context, item string, _ error) error { aside = append(aside, item); return errDown }
		if err := boundary.Loop(t.Context(), r.Boundary, w); err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprint(handled, aside); got != "[panics a fails fails b] [panics]" {
			t.Errorf("got %s", got)
		}
		records := r.expect(t, "ERROR job internal", "ERROR job: set aside down", "ERROR job down", "ERROR job internal", "ERROR job internal", "ERROR job down")
		if records[0]["item"] != "panics" || len(r.Where("request_id", records[0].Text("request_id"))) != 2 {
			t.Errorf("each item has its own id:\n%s", r.String())
		}
	})
}

func TestALoopDoesNotSpinOnWhatKeepsFailing(t *testing.T) {
	for _, item := range []string{"panics", "fails", "source fails"} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			err := boundary.Loop(ctx, newRig(t).Boundary, worker(new([]string), slices.Repeat([]string{item}, 20)...))
			if err != nil || ctx.Err() == nil {
				t.Errorf("%s: took 20 items within a minute: %v", item, err)
			}
		})
	}
}

func TestTheItemInHandGetsAGracePeriod(t *testing.T) {
	for item, want := range map[string][]string{"slow": nil, "hangs": {"DEBUG job cancelled"}} {
		synctest.Test(t, func(t *testing.T) {
			r := newRig(t)
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			defer cancel()
			var handled []string
			if err := boundary.Loop(ctx, r.Boundary, worker(&handled, item, "next")); err != nil || len(handled) != 1 {
				t.Errorf("handled %q: %v", handled, err)
			}
			r.expect(t, want...)
		})
	}
}

func TestStoppingAnIdleLoopIsNoError(t *testing.T) {
	r := newRig(t)
	ctx, cancel := context.WithCancel(t.Context())
	w := worker(nil)
	w.Next = func(context.Context) (string, error) { cancel(); return "", ctx.Err() }
	if err := boundary.Loop(ctx, r.Boundary, w); err != nil {
		t.Error(err)
	}
	r.expect(t)
}

func TestAnIncompleteWorkerIsRefused(t *testing.T) {
	if boundary.Loop(t.Context(), newRig(t).Boundary, boundary.Worker[int]{}) == nil {
		t.Error("got no error")
	}
}
