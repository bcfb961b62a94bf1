package usual_test

import (
	"testing"
	"time"

	"github.com/staunch/staunch/internal/usual"
)

const ms = time.Millisecond

func TestWorkIsLateThenOverdue(t *testing.T) {
	for _, c := range []struct {
		usually, ran              time.Duration
		byDeadline, late, overdue bool
	}{
		{0, ms, true, false, false},
		{0, 50 * ms, true, true, false},
		{0, 100 * ms, true, true, true},
		{0, 200 * ms, false, false, false},
		{0, 250 * ms, false, true, true},
		{ms, 20 * ms, true, false, false},
		{ms, 25 * ms, true, true, true},
		{ms, 200 * ms, false, false, false},
		{100 * ms, 90 * ms, true, false, false},
		{100 * ms, 300 * ms, true, true, false},
		{100 * ms, 401 * ms, false, true, true},
	} {
		var u usual.Time
		if c.usually > 0 {
			u.Observe(c.usually)
		}
		late, overdue := u.Late(c.ran, c.byDeadline), u.Overdue(c.ran, c.byDeadline)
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
	if u.Overdue(2*time.Second, true) {
		t.Error("twice the slow tail is overdue")
	}
	for range 2000 {
		u.Observe(10 * ms)
	}
	if !u.Overdue(50*ms, true) || u.Mean().Round(ms) != 10*ms {
		t.Errorf("the slow tail is remembered; the mean is %v", u.Mean())
	}
}
