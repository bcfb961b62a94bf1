package staunchhttp_test

import (
	"testing"
	"time"

	"github.com/staunch/staunch/chaos"
	"github.com/staunch/staunch/fault"
	"github.com/staunch/staunch/guard"
)

func TestALostWriteIsPermanentUnlessItIsSafeToRepeat(t *testing.T) {
	for code, loss := range map[string]func(*chaos.Script){
		"network_failure": func(s *chaos.Script) { s.Set(chaos.LoseResponse().Forever()) },
		"timeout":         func(s *chaos.Script) { s.Set(chaos.Latency(time.Minute).Forever()) },
	} {
		for _, honours := range []bool{false, true} {
			dependencyTest(t, guard.Policy{HonoursKeys: honours}, func(t *testing.T, d *dependency) {
				loss(&d.script)
				_, err := d.post("Idempotency-Key", "k")
				clientWantVerdict(t, err, code, fault.MayHaveApplied)
				clientWant(t, code+" is transient", (*fault.Catalog)(nil).Classify(t.Context(), err).Transient, honours)
			})
		}
	}
}
