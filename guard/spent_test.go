package guard_test

import (
	"context"
	"testing"
	"time"

	"github.com/staunch/staunch/fault"
	"github.com/staunch/staunch/guard"
	"github.com/staunch/staunch/internal/scope"
)

func TestTheRequestLearnsOfSpentRetriesOnlyIfTheyMayBeItsAnswer(t *testing.T) {
	call := func(ctx context.Context, r *rig, fn work) { _, _ = guard.CallIdempotent(ctx, r.Guard, fn) }
	spentBelow := func(transient bool) work {
		return script(&fault.AnswerError{Status: 500, Transient: transient, RetriesSpent: true})
	}
	for name, c := range map[string]struct {
		work func(context.Context, *rig)
		want bool
	}{
		"spent here":           {func(ctx context.Context, r *rig) { call(ctx, r, fail) }, true},
		"rejected":             {func(ctx context.Context, r *rig) { r.Trip(); call(ctx, r, fail) }, true},
		"below, not transient": {func(ctx context.Context, r *rig) { call(ctx, r, spentBelow(false)) }, true},
		"below, one attempt":   {func(ctx context.Context, r *rig) { r.set(once); call(ctx, r, spentBelow(true)) }, true},
		"left to those above":  {func(ctx context.Context, r *rig) { r.set(once); call(ctx, r, fail) }, false},
		"cured":                {func(ctx context.Context, r *rig) { call(ctx, r, script(errDown, nil)) }, false},
		"an outcome":           {func(ctx context.Context, r *rig) { call(ctx, r, script(errNotFound)) }, false},
		"no longer wanted": {func(ctx context.Context, r *rig) {
			ctx, cancel := context.WithCancel(ctx)
			time.AfterFunc(ms, cancel)
			call(ctx, r, hang)
		}, false},
		"absorbed":     {func(ctx context.Context, r *rig) { must(r.fallingBack(ctx, spare{Default: new(9)})("", fail)) }, false},
		"not absorbed": {func(ctx context.Context, r *rig) { _, _ = r.fallingBack(ctx, spare{MaxAge: 1})("", fail) }, true},
		"before another was absorbed": {func(ctx context.Context, r *rig) {
			call(ctx, r, fail)
			must(r.fallingBack(ctx, spare{Default: new(9)})("", fail))
		}, true},
		"absorbed further out": {func(ctx context.Context, r *rig) {
			must(r.fallingBack(ctx, spare{Default: new(9)})("", func(ctx context.Context) (int, error) {
				_, err := r.fallingBack(ctx, spare{MaxAge: 1})("", fail)
				return 0, err
			}))
		}, false},
	} {
		t.Run(name, func(t *testing.T) {
			guarded(t, guard.Policy{}, func(r *rig) {
				request := new(scope.Request)
				c.work(scope.With(r.Context(), request), r)
				equal(r, "spent", request.RetriesSpent.Load(), c.want)
			})
		})
	}
}
