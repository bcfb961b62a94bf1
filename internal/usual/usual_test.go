package usual_test

import (
	"testing"
	"time"

	"github.com/staunch/staunch/internal/usual"
)

const ms = time.Millisecond

func TestWorkIsLateThenOverdue(t *testing.T) {
	for _, c := range []struct {
		usually, ran  time.Duration
		leaver        usual.Leaver
		late, overdue bool
	}{
		{0, ms, usual.OwnDeadline, false, false},
		{0, 50 * ms, usual.OwnDeadline, true, false},
		{0, 100 * ms, usual.OwnDeadline, true, true},
		{0, 200 * ms, usual.HangUp, false, false},
		{0, 250 * ms, usual.HangUp, true, true},
		{0, 200 * ms, usual.RemoteDeadline, true, false},
		{ms, 50 * ms, usual.RemoteDeadline, true, false},
		{ms, 100 * ms, usual.RemoteDeadline, true, true},
		{ms, 20 * ms, usual.OwnDeadline, false, false},
		{ms, 25 * ms, usual.OwnDeadline, true, true},
		{ms, 200 * ms, usual.HangUp, false, false},
		{100 * ms, 90 * ms, usual.OwnDeadline, false, false},
		{100 * ms, 300 * ms, usual.OwnDeadline, true, false},
		{100 * ms, 401 * ms, usual.HangUp, true, true},
	} {
		var u usual.Time
		if c.usually > 0 {
			u.Observe(c.usually)
		}
		late, overdue := u.Late(c.ran, c.leaver), u.Overdue(c.ran, c.leaver)
		if late != c.late || overdue != c.overdue || u.Known() != (c.usually > 0) {
			t.Errorf("%+v: late %v, overdue %v, known %v", c, late, overdue, u.Known())
		}
	}
}

func TestARegularSlowTailIsUsualAndAnOldOneIsForgotten(t *testing.T) {
	var u usual.Time
	for i := range 1000 {
		if i%20 == 0 {
			u.Observe(time.Second)
		} else {
			u.Observe(10 * ms)
		}
	}
	if u.Overdue(2*time.Second, usual.OwnDeadline) {
		t.Error("twice the slow tail is overdue")
	}
	for range 2000 {
		u.Observe(10 * ms)
	}
	if !u.Overdue(50*ms, usual.OwnDeadline) || u.Mean().Round(ms) != 10*ms {
		t.Errorf("the slow tail is remembered; the mean is %v", u.Mean())
	}
}
