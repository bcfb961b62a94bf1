package staunchhttp_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/staunch/staunch"
	"github.com/staunch/staunch/chaos"
	"github.com/staunch/staunch/guard"
	"github.com/staunch/staunch/staunchhttp"
)

func clientServe(svc *staunch.Service, req *http.Request, handler staunchhttp.HandlerFunc) *httptest.ResponseRecorder {
	w := httptest.NewRecorder()
	staunchhttp.Server(svc, handler, nil).ServeHTTP(w, req)
	return w
}

func TestEachAttemptTellsTheTimeThatIsLeft(t *testing.T) {
	policy := guard.Policy{Timeout: 500 * time.Millisecond, AttemptTimeout: 200 * time.Millisecond, Backoff: guard.Backoff{Base: 10 * time.Millisecond, Jitter: guard.NoJitter}}
	dependencyTest(t, policy, func(t *testing.T, d *dependency) {
		d.script.Set(chaos.Hang().Times(2))
		ctx, cancel := context.WithTimeout(t.Context(), 480*time.Millisecond)
		defer cancel()
		for _, req := range []*http.Request{
			d.request("GET", "/", nil),
			d.request("GET", "/", nil, "Request-Timeout-Ms", "5"),
			d.request("GET", "/", nil, "Request-Timeout-Ms", "9000"),
			d.request("GET", "/", nil).WithContext(ctx),
			d.request("GET", "/", nil, "Accept", "text/event-stream"),
			d.request("GET", "/", nil).WithContext(staunchhttp.LongTransfer(ctx)),
		} {
			_, err := clientCall(d.Client, req)
			clientWantError(t, err, nil)
		}
		var told []string
		for _, r := range d.requests() {
			told = append(told, r.header.Get("Request-Timeout-Ms"))
		}
		clientWant(t, "timeouts", fmt.Sprint(told), "[200 200 70 5 200 50  50]")
	})
}

func TestIDsArePassedOnWithoutChangingTheRequest(t *testing.T) {
	const parent = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01"
	dependencyTest(t, guard.Policy{}, func(t *testing.T, d *dependency) {
		svc, err := staunch.New(staunch.Config{Name: "shop"})
		clientWantError(t, err, nil)
		plain, own := d.request("GET", "/", nil), d.request("GET", "/", nil, "X-Request-Id", "own", "Traceparent", "own")
		clientServe(svc, d.request("GET", "/", nil, "X-Request-Id", "r1", "Traceparent", parent, "Tracestate", "a=b"), func(_ http.ResponseWriter, r *http.Request) error {
			for _, req := range []*http.Request{plain, own} {
				_, err := clientCall(d.Client, req.WithContext(r.Context()))
				clientWantError(t, err, nil)
			}
			return nil
		})
		for i, want := range [][3]string{{"r1", parent, "a=b"}, {"own", "own", ""}} {
			h := d.requests()[i].header
			clientWant(t, "ids", [3]string{h.Get("X-Request-Id"), h.Get("Traceparent"), h.Get("Tracestate")}, want)
		}
		clientWant(t, "headers of the caller's request", len(plain.Header), 0)
	})
}
