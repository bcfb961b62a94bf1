package guard_test

import (
	"testing"
	"testing/synctest"

	"github.com/staunch/staunch/guard"
)

func TestCountsStayCloseAtRatesThatAreSampled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := untimed()
		for range 200_000 {
			_, _ = guard.Call(t.Context(), g, succeed)
		}
		// Ten standard deviations of the sample.
		stats := g.Stats()
		if calls := stats.Hosts[""].Calls; calls < 183_000 || calls > 217_000 || stats.RetriesLeft < 18_300 || stats.RetriesLeft > 21_700 {
			t.Errorf("got %+v", stats)
		}
	})
}
