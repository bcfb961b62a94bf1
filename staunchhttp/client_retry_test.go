package staunchhttp_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/staunch/staunch/chaos"
	"github.com/staunch/staunch/fault"
	"github.com/staunch/staunch/guard"
)

func TestAWriteWhoseResponseIsLostIsRepeatedOnlyIfThatIsSafe(t *testing.T) {
	for _, row := range []struct {
		name, method, key string
		honours           bool
		runs              int32
	}{
		{"POST", "POST", "", false, 1},
		{"PATCH", "PATCH", "", false, 1},
		{"key not honoured", "POST", "k", false, 1},
		{"no key to honour", "POST", "", true, 1},
		{"empty key", "POST", `""`, true, 1},
		{"key honoured", "POST", "k", true, 2},
		{"PUT", "PUT", "", false, 2},
		{"DELETE", "DELETE", "", false, 2},
	} {
		for loss, lose := range map[string]chaos.Fault{"reset": chaos.LoseResponse(), "timeout": chaos.Hang().AfterWork(), "gateway": chaos.Status(503).AfterWork()} {
			t.Run(row.name+"/"+loss, func(t *testing.T) {
				dependencyTestBoth(t, guard.Policy{HonoursKeys: row.honours}, func(t *testing.T, d *dependency) {
					d.script.Set(lose)
					_, err := clientCall(d.Client, d.request(row.method, "/", strings.NewReader("pay"), "Idempotency-Key", row.key))
					clientWant(t, "runs", d.runs.Load(), row.runs)
					clientWant(t, "key", d.requests()[row.runs-1].header.Get("Idempotency-Key"), row.key)
					if row.runs > 1 {
						clientWantError(t, err, nil)
						return
					}
					clientWantError(t, err, guard.ErrNotRepeatable)
					clientWant(t, "effect", clientVerdict(err).Effect, fault.MayHaveApplied)
				})
			})
		}
	}
}

func TestRetryAfterIsHonouredInEveryForm(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"2":                                2 * time.Second,
		"Sat, 01 Jan 2000 00:00:03 GMT":    3 * time.Second,
		"Saturday, 01-Jan-00 00:00:03 GMT": 3 * time.Second,
		"Sat Jan  1 00:00:03 2000":         3 * time.Second,
		"Fri, 31 Dec 1999 00:00:00 GMT":    0,
		"0":                                0,
		"-5":                               0,
		"soon":                             0,
		"99999999999999999999999x":         0,
	} {
		dependencyTest(t, guard.Policy{}, func(t *testing.T, d *dependency) {
			d.script.Set(chaos.Status(429).WithHeader("Retry-After", text))
			start := time.Now()
			_, err := d.get()
			clientWantError(t, err, nil)
			clientWant(t, "wait for "+text, time.Since(start).Truncate(time.Second), want)
		})
	}
}

func TestARetryAfterDateIsReadByTheSendersClock(t *testing.T) {
	dependencyTest(t, guard.Policy{}, func(t *testing.T, d *dependency) {
		d.script.Set(chaos.Status(503).WithHeader("Date", "Tue, 01 Jan 2030 00:00:00 GMT").WithHeader("Retry-After", "Tue, 01 Jan 2030 00:00:04 GMT"))
		_, err := d.post()
		clientWant(t, "wait", clientVerdict(err).RetryAfter, 4*time.Second)
	})
}

func TestAWaitBeyondTheCapReturnsTheResponseAtOnce(t *testing.T) {
	for _, text := range []string{"3600", "1800000000", "99999999999999999999999", "Fri, 31 Dec 9999 00:00:00 GMT"} {
		dependencyTest(t, guard.Policy{}, func(t *testing.T, d *dependency) {
			d.script.Set(chaos.Status(429).WithHeader("Retry-After", text))
			start := time.Now()
			_, err := d.get()
			clientWantError(t, err, guard.ErrWaitTooLong)
			clientWant(t, "hint kept", clientVerdict(err).RetryAfter >= time.Hour, true)
			clientWant(t, "waited", time.Since(start), 0)
		})
	}
}

func TestACallThatStopsKeepsItsReasonAndTheLastAnswer(t *testing.T) {
	errLeft := errors.New("the user left")
	for _, row := range []struct {
		reason         error
		policy         guard.Policy
		deadline, quit time.Duration
		calls          int
	}{
		{guard.ErrAttemptsSpent, guard.Policy{}, time.Hour, time.Hour, 3},
		{guard.ErrAttemptsSpent, guard.Policy{MaxAttempts: guard.Unlimited, MaxAttemptsByKind: map[fault.Kind]int{fault.Unavailable: 2}}, time.Hour, time.Hour, 2},
		{guard.ErrBudgetSpent, guard.Policy{Budget: guard.Budget{Floor: 1}}, time.Hour, time.Hour, 2},
		{guard.ErrBreakerOpen, guard.Policy{Breaker: guard.Breaker{MinCalls: 1}}, time.Hour, time.Hour, 1},
		{guard.ErrOutOfTime, guard.Policy{}, time.Second, time.Hour, 1},
		{errLeft, guard.Policy{}, time.Hour, time.Second, 1},
	} {
		dependencyTest(t, row.policy, func(t *testing.T, d *dependency) {
			d.script.Set(chaos.Status(503).WithHeader("Retry-After", "2").Forever())
			ctx, stop := context.WithTimeout(t.Context(), row.deadline)
			defer stop()
			ctx, cancel := context.WithCancelCause(ctx)
			defer time.AfterFunc(row.quit, func() { cancel(errLeft) }).Stop()
			_, err := clientCall(d.Client, d.request("GET", "/", nil).WithContext(ctx))
			clientWantError(t, err, row.reason)
			clientWant(t, "calls", d.script.Calls(), row.calls)
			if answer, ok := errors.AsType[*fault.AnswerError](err); !ok || answer.Status != 503 {
				t.Errorf("the answer is lost: %v", err)
			}
		})
	}
}

func TestTheLastErrorResponseIsReturnedWhole(t *testing.T) {
	for _, size := range []int{0, 10, 64 << 10, 64<<10 + 1, 300 << 10} {
		dependencyTestBoth(t, guard.Policy{}, func(t *testing.T, d *dependency) {
			d.script.Set(chaos.Status(500).WithBody(strings.Repeat("x", size)).Forever())
			resp := d.start(d.request("GET", "/", nil))
			defer resp.Body.Close()
			body, err := io.ReadAll(resp.Body)
			clientWantError(t, err, nil)
			_, err = resp.Body.Read(make([]byte, 1))
			clientWantError(t, err, io.EOF)
			clientWant(t, "status, size and calls", [3]int{resp.StatusCode, len(body), d.script.Calls()}, [3]int{500, size, 3})
		})
	}
}

func TestEveryDiscardedResponseIsClosed(t *testing.T) {
	for _, tripped := range []bool{false, true} {
		dependencyTest(t, guard.Policy{Backoff: guard.Backoff{Jitter: guard.NoJitter}}, func(t *testing.T, d *dependency) {
			var bodies []*clientBody
			d.over(clientBase(func(*http.Request) (*http.Response, error) {
				bodies = append(bodies, &clientBody{Reader: strings.NewReader(strings.Repeat("x", 100<<10))})
				return &http.Response{StatusCode: 503, Body: bodies[len(bodies)-1]}, nil
			}))
			if tripped {
				time.AfterFunc(time.Millisecond, func() { d.guard.Trip() })
			}
			_, err := d.get()
			clientWantVerdict(t, err, "dependency_unavailable", fault.MayHaveApplied)
			for _, body := range bodies {
				body.wantClosedOnce(t)
			}
		})
	}
}

func TestErrorResponsesLeaveTheConnectionReusable(t *testing.T) {
	dependencyTestBoth(t, guard.Policy{}, func(t *testing.T, d *dependency) {
		page := strings.Repeat("x", 20<<10)
		d.script.Set(chaos.Status(503).WithBody(page).Times(3), chaos.Status(404).WithBody(page))
		d.start(d.request("GET", "/", nil)) // neither read nor closed
		_, _ = d.get()
		_, err := d.get()
		clientWantError(t, err, nil)
		clientWant(t, "dials", d.dials.Load(), 1)
		d.requests()
		d.CloseIdleConnections()
		d.requests()
		clientWant(t, "open connections", d.open.Load(), 0)
	})
}
