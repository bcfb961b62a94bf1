package session_test

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/staunch/staunch/examples/shop/session"
)

func TestOnlyACustomerWithALiveSessionMayBuy(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var store session.Store
		old := store.SignIn(session.Customer)
		time.Sleep(session.Lifetime - time.Second)
		customer, visitor, ended := store.SignIn(session.Customer), store.SignIn(session.Visitor), store.SignIn(session.Customer)
		store.Expire(ended)
		time.Sleep(time.Second)

		for name, test := range map[string]struct {
			token string
			want  error
		}{
			"customer":      {customer, nil},
			"command line":  {session.DemoToken, nil},
			"visitor":       {visitor, session.ErrMayNotBuy},
			"nobody":        {"", session.ErrSignedOut},
			"past its time": {old, session.ErrExpired},
			"ended early":   {ended, session.ErrExpired},
			"unknown":       {"made-up", session.ErrExpired},
		} {
			if err := store.CheckBuyer(test.token); !errors.Is(err, test.want) {
				t.Errorf("%s: got %v, want %v", name, err, test.want)
			}
		}
	})
}

func TestACheckoutIsClaimedOnceInEachSession(t *testing.T) {
	var store session.Store
	first, second := store.SignIn(session.Customer), store.SignIn(session.Customer)
	for i, step := range []struct {
		token  string
		number int
		want   error
	}{
		{first, 2, nil}, {first, 2, session.ErrRepeated}, {first, 1, session.ErrRepeated}, {first, 3, nil},
		{second, 2, nil}, {"made-up", 1, session.ErrExpired},
	} {
		if err := store.ClaimCheckout(step.token, step.number); !errors.Is(err, step.want) {
			t.Errorf("step %d: got %v, want %v", i, err, step.want)
		}
	}
}
