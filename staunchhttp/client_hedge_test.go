package staunchhttp_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/staunch/staunch/fault"
	"github.com/staunch/staunch/guard"
	"github.com/staunch/staunch/staunchhttp"
)

// clientHedging runs test with a client that hedges after a second.
func clientHedging(t *testing.T, policy guard.Policy, test func(*testing.T, *dependency)) {
	policy.Hedge = guard.Hedge{Enabled: true, MinDelay: time.Second}
	dependencyTestBoth(t, policy, func(t *testing.T, d *dependency) {
		for range 20 {
			_, err := d.get()
			clientWantError(t, err, nil)
		}
		d.runs.Store(0)
		test(t, d)
	})
}

// answerAfter has each run wait its own time, and then send its number so often.
func (d *dependency) answerAfter(size int, waits ...time.Duration) {
	var runs atomic.Int32
	d.handler = func(w http.ResponseWriter, r *http.Request) {
		run := int(runs.Add(1))
		select {
		case <-time.After(waits[min(run, len(waits))-1]):
			fmt.Fprint(w, strings.Repeat(fmt.Sprint(run), size))
		case <-r.Context().Done():
		}
	}
}

func TestTheWinnerOfTwoHedgedGETsKeepsItsWholeBody(t *testing.T) {
	const size = 500 << 10
	for name, c := range map[string]struct {
		first, hedge time.Duration
		winners      string
	}{
		"the hedge": {time.Hour, 0, "2"}, "the first": {2 * time.Second, time.Hour, "1"}, "a tie": {2 * time.Second, time.Second, "12"},
	} {
		t.Run(name, func(t *testing.T) {
			clientHedging(t, guard.Policy{}, func(t *testing.T, d *dependency) {
				d.answerAfter(size, c.first, c.hedge)
				req := d.request("GET", "/", nil)
				resp := d.start(req)
				time.Sleep(time.Second)
				clientWant(t, "slots while it is unread", d.guard.Stats().InFlight, 1)
				body, err := io.ReadAll(resp.Body)
				clientWantError(t, err, nil, resp.Body.Close())
				clientWant(t, "bytes from one attempt", strings.Count(string(body), string(body[:1])), size)
				clientWant(t, "from a winner", strings.Contains(c.winners, string(body[:1])), true)
				clientWant(t, "request", resp.Request, req)
				clientWant(t, "failures", d.failures(), 0)
			})
		})
	}
}

func TestALateLoserClosesItsBodyAndLeavesTheCallersRequestAlone(t *testing.T) {
	clientHedging(t, guard.Policy{}, func(t *testing.T, d *dependency) {
		late := &clientBody{Reader: strings.NewReader("late")}
		var sends atomic.Int32
		d.over(clientBase(func(req *http.Request) (*http.Response, error) {
			if sends.Add(1) > 1 {
				return d.base.RoundTrip(req)
			}
			time.Sleep(2 * time.Second)
			clientWant(t, "the loser's path", req.URL.Path, "/")
			return &http.Response{StatusCode: http.StatusOK, Body: late}, nil
		}))
		req := d.request("GET", "/", nil)
		body, err := clientCall(d.Client, req)
		clientWantError(t, err, nil)
		clientWant(t, "body", body, "ok")
		req.URL.Path = "/next"
		time.Sleep(time.Second)
		late.wantClosedOnce(t)
	})
}

func TestAWinnersBodyStillTimesOut(t *testing.T) {
	clientHedging(t, guard.Policy{}, func(t *testing.T, d *dependency) {
		d.handler = func(w http.ResponseWriter, r *http.Request) {
			if d.runs.Load() == 2 {
				w.(http.Flusher).Flush()
			}
			<-r.Context().Done()
		}
		_, err := d.get()
		clientWantError(t, err, context.DeadlineExceeded)
		clientWantVerdict(t, err, "timeout", fault.MayHaveApplied)
		synctest.Wait()
		clientWant(t, "failures", d.failures(), 1)
	})
}

func TestAJSONCallIsHedgedUntilItsWholeBodyHasCome(t *testing.T) {
	clientHedging(t, guard.Policy{}, func(t *testing.T, d *dependency) {
		d.handler = func(w http.ResponseWriter, r *http.Request) {
			run := d.runs.Load()
			if fmt.Fprint(w, run); run == 1 {
				w.(http.Flusher).Flush()
				<-r.Context().Done()
			}
		}
		winner, err := staunchhttp.CallJSON[int](t.Context(), d.Client, staunchhttp.Request{URL: dependencyURL})
		clientWantError(t, err, nil)
		clientWant(t, "winner", winner, 2)
	})
}

func TestASpentBudgetPreventsOnlyTheHedge(t *testing.T) {
	clientHedging(t, guard.Policy{Budget: guard.Budget{Ratio: 0.001, Floor: 1}}, func(t *testing.T, d *dependency) {
		for _, want := range []string{"2", "1"} {
			d.answerAfter(1, 5*time.Second, 0)
			body, err := d.get()
			clientWantError(t, err, nil)
			clientWant(t, "winner", body, want)
		}
	})
}

func TestNoWriteKeyedRequestOrStreamIsHedged(t *testing.T) {
	clientHedging(t, guard.Policy{HonoursKeys: true}, func(t *testing.T, d *dependency) {
		for _, req := range []*http.Request{
			d.request("POST", "/", nil), d.request("PUT", "/", nil), d.request("PATCH", "/", nil), d.request("DELETE", "/", nil),
			d.request("POST", "/", strings.NewReader("pay"), "Idempotency-Key", "k"), d.request("GET", "/", nil, "Idempotency-Key", "k"),
			d.request("GET", "/", strings.NewReader("query")), d.request("GET", "/", nil, "Accept", "text/event-stream"),
		} {
			d.answerAfter(1, 5*time.Second, 0)
			body, err := clientCall(d.Client, req)
			clientWantError(t, err, nil)
			clientWant(t, req.Method+" winner", body, "1")
		}
	})
}
