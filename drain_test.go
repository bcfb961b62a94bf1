package staunch_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/staunch/staunch"
	"github.com/staunch/staunch/internal/testkit"
)

func TestStopGoesInReverseOrderAndFlushesLogsLast(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newStory()
		var log *testkit.Log
		var flushed string
		svc, log := newService(t, staunch.Config{DrainDelay: 2 * time.Second, FlushLogs: func(ctx context.Context) error {
			flushed = log.String()
			return s.step("flush")(ctx)
		}})
		svc.Cleanup("db", s.step("close db"))
		svc.Cleanup("cache", s.step("close cache"))
		svc.Boundary().Go(t.Context(), "mail", func(ctx context.Context) error {
			<-svc.Draining()
			return errors.Join(s.step("draining")(ctx), after(5*time.Second, s.step("mail"))(ctx))
		})
		worker := staunch.Part{Name: "worker", Run: func(ctx context.Context) error {
			<-ctx.Done()
			return after(time.Second, s.step("worker"))(ctx)
		}}
		check(t, runFor(t, time.Second, svc, s.part("a"), worker, s.part("b")))
		s.want(t, "start a 0s", "start b 0s", "draining 1s", "drain b 3s", "worker 4s", "drain a 4s", "mail 6s", "close cache 6s", "close db 6s", "flush 6s")
		if flushed != log.String() || !strings.Contains(flushed, "stopped") {
			t.Errorf("flushed\n%s\nof\n%s", flushed, log)
		}
	})
}

func TestDrainIsBounded(t *testing.T) {
	hang := after(time.Hour, func(context.Context) error { return nil })
	for says, c := range map[string]struct {
		part   staunch.Part
		closed string
	}{
		`drain "deaf"`:   {staunch.Part{Name: "deaf", Run: hang}, "close 23s"},
		`drain "stuck"`:  {staunch.Part{Name: "stuck", Run: untilAsked, Drain: hang}, "close 21s"},
		`drain "broken"`: {staunch.Part{Name: "broken", Run: untilAsked, Drain: panicking}, "close 1s"},
		"still running":  {staunch.Part{Name: "background", Run: untilAsked}, "close 23s"},
	} {
		synctest.Test(t, func(t *testing.T) {
			svc, log := newService(t, staunch.Config{})
			s := newStory()
			svc.Cleanup("db", s.step("close"))
			if c.part.Name == "background" {
				svc.Boundary().Go(t.Context(), "mail", hang)
			}
			err := runFor(t, time.Second, svc, staunch.Part{Name: "finished", Run: func(context.Context) error { return nil }}, c.part)
			wantMentions(t, err, says)
			s.want(t, c.closed)
			if strings.Contains(log.String(), "finished") || len(log.Where("level", "ERROR")) != 1 {
				t.Errorf("log:\n%s", log)
			}
			time.Sleep(time.Hour)
		})
	}
}

func TestBadCleanupDoesNotStopTheRest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newStory()
		svc, log := newService(t, staunch.Config{FlushLogs: s.step("flush")})
		svc.Cleanup("db", s.step("close"))
		svc.Cleanup("fails", failing)
		svc.Cleanup("panics", panicking)
		svc.Cleanup("hangs", after(time.Hour, failing))
		wantMentions(t, svc.Run(t.Context()), `"fails"`, `"panics"`, `"hangs"`)
		s.want(t, "close 5s", "flush 5s")
		if len(log.Where("level", "ERROR")) != 3 {
			t.Errorf("log:\n%s", log)
		}
		time.Sleep(time.Hour)
	})
}
