package chaos_test

import (
	"reflect"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/staunch/staunch/chaos"
)

func wantPlays(t *testing.T, plan chaos.Plan, faults ...chaos.Fault) {
	t.Helper()
	for i, want := range faults {
		if got := plan.Next(); !reflect.DeepEqual(got, want) {
			t.Errorf("call %d: got %+v, want %+v", i, got, want)
		}
	}
}

func TestScriptPlaysInOrderThenPasses(t *testing.T) {
	reset, hang, pass := chaos.Reset(), chaos.Hang(), chaos.Pass()
	faults := []chaos.Fault{reset.Times(2), hang.Times(0), hang.Times(-1), pass, hang}
	for range 2 { // playing must not use up the caller's slice
		wantPlays(t, chaos.NewScript(faults...), reset, reset, pass, hang, pass, pass)
	}
}

func TestScriptChangesWhileRunning(t *testing.T) {
	reset, hang, pass := chaos.Reset(), chaos.Hang(), chaos.Pass()
	var script chaos.Script
	wantPlays(t, &script, pass)
	script.Add(reset)
	script.Add(hang.Forever())
	wantPlays(t, &script, reset, hang, hang, hang)
	script.Set(reset.Forever())
	wantPlays(t, &script, reset)
	script.Set()
	wantPlays(t, &script, pass)
	if got := script.Calls(); got != 7 {
		t.Errorf("counted %d calls, want 7", got)
	}
}

func TestScriptGivesEachFaultToOneCall(t *testing.T) {
	script := chaos.NewScript()
	var resets atomic.Int32
	var callers sync.WaitGroup
	for range 50 {
		callers.Go(func() {
			script.Add(chaos.Reset().Times(2))
			for range 4 {
				if reflect.DeepEqual(script.Next(), chaos.Reset()) {
					resets.Add(1)
				}
			}
		})
	}
	callers.Wait()
	if resets.Load() != 100 || script.Calls() != 200 {
		t.Errorf("got %d resets in %d calls, want 100 in 200", resets.Load(), script.Calls())
	}
}
