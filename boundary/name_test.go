package boundary_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/staunch/staunch/boundary"
)

func TestRenameNamesTheRecordAndTheEventOfTheInnermostUnit(t *testing.T) {
	r := newRig(t)
	_ = r.Do(t.Context(), "outer", func(ctx context.Context) error {
		return r.Do(ctx, "message", func(ctx context.Context) error {
			boundary.Rename(ctx, "orders.ship")
			boundary.Rename(ctx, "")
			if got := boundary.Operation(ctx); got != "orders.ship" {
				t.Errorf("Operation = %q", got)
			}
			return errDown
		})
	})
	r.expect(t, "ERROR orders.ship down")
	if inner, outer := <-r.events, <-r.events; inner.Name != "orders.ship" || outer.Name != "outer" {
		t.Errorf("observed %q and %q", inner.Name, outer.Name)
	}
}

func TestThereIsNoNameOutsideAUnit(t *testing.T) {
	boundary.Rename(t.Context(), "orders.ship")
	if got := boundary.Operation(t.Context()); got != "" {
		t.Errorf("Operation = %q", got)
	}
}

func TestARenamedUnitIsHeldToTheUsualTimeOfItsNewName(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		run := func(name string, work func(context.Context) error) {
			ctx, hangUp := context.WithCancel(t.Context())
			defer hangUp()
			defer time.AfterFunc(time.Minute, hangUp).Stop()
			_ = r.Do(ctx, "GET", func(ctx context.Context) error { boundary.Rename(ctx, name); return work(ctx) })
		}
		run("quick", returning(nil))
		run("poll", untilCancelled)
		run("quick", untilCancelled)
		r.expect(t, "DEBUG poll cancelled", "ERROR quick timeout")
	})
}
