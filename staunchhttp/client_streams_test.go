package staunchhttp_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/staunch/staunch/chaos"
	"github.com/staunch/staunch/fault"
	"github.com/staunch/staunch/guard"
	"github.com/staunch/staunch/staunchhttp"
)

// dependencyDrip sends a byte, and another after each pause.
func dependencyDrip(status int, contentType string, pauses ...time.Duration) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", contentType)
		w.WriteHeader(status)
		for _, pause := range append([]time.Duration{0}, pauses...) {
			select {
			case <-r.Context().Done():
				return
			case <-time.After(pause):
				fmt.Fprint(w, "1")
				_ = http.NewResponseController(w).Flush()
			}
		}
	}
}

func TestTheAttemptTimeoutCoversTheBody(t *testing.T) {
	dependencyTestBoth(t, guard.Policy{}, func(t *testing.T, d *dependency) {
		d.handler = dependencyDrip(200, "text/plain", 6*time.Second, 6*time.Second)
		body, err := d.get()
		synctest.Wait()
		clientWant(t, "body", body, "11")
		clientWantError(t, err, context.DeadlineExceeded)
		clientWant(t, "a timeout", os.IsTimeout(err), true)
		clientWantVerdict(t, err, "timeout", fault.MayHaveApplied)
		clientWant(t, "failures", d.failures(), 1)
	})
}

func TestAnErrorStatusStandsThoughItsBodyStalls(t *testing.T) {
	dependencyTestBoth(t, guard.Policy{}, func(t *testing.T, d *dependency) {
		d.handler = dependencyDrip(404, "text/plain", time.Hour)
		resp := d.start(d.request("GET", "/", nil))
		body, err := io.ReadAll(resp.Body)
		clientWant(t, "body", string(body), "1")
		clientWant(t, "cut short", err != nil, true)
		clientWantVerdict(t, staunchhttp.Check(resp), "internal", fault.CallNotApplied)
	})
}

func TestAForgottenBodyHoldsItsSlotOnlyUntilTheTimeout(t *testing.T) {
	for contentType, limit := range map[string]time.Duration{"text/plain": 10 * time.Second, "text/event-stream": 5 * time.Minute} {
		dependencyTestBoth(t, guard.Policy{Bulkhead: guard.Bulkhead{MaxConcurrent: 1}}, func(t *testing.T, d *dependency) {
			d.handler = dependencyDrip(200, contentType)
			d.start(d.request("GET", "/", nil))
			_, err := d.get()
			clientWantError(t, err, guard.ErrBulkheadFull)
			time.Sleep(limit)
			_, err = d.get()
			clientWantError(t, err, nil)
			clientWant(t, "failures", d.failures(), 0)
		})
	}
}

func TestClosingABodyDuringAReadIsNoFailure(t *testing.T) {
	dependencyTestBoth(t, guard.Policy{}, func(t *testing.T, d *dependency) {
		d.handler = dependencyDrip(200, "text/plain", time.Hour)
		resp := d.start(d.request("GET", "/", nil))
		time.AfterFunc(time.Second, func() { resp.Body.Close() })
		_, err := io.ReadAll(resp.Body)
		clientWant(t, "cut short", err != nil, true)
		clientWant(t, "failures", d.failures(), 0)
	})
}

func TestClientTimeoutBoundsAllAttempts(t *testing.T) {
	dependencyTestBoth(t, guard.Policy{}, func(t *testing.T, d *dependency) {
		d.Timeout = 15 * time.Second
		d.script.Set(chaos.Hang().Times(2), chaos.Status(500).Times(3))
		start := time.Now()
		_, err := d.get()
		clientWant(t, "took", time.Since(start), d.Timeout)
		clientWantVerdict(t, err, "timeout", fault.MayHaveApplied)
		_, err = d.get()
		clientWantError(t, err, guard.ErrAttemptsSpent)
		_, err = d.get()
		clientWantError(t, err, nil)
	})
}

func TestAStreamLastsWhileItMakesProgress(t *testing.T) {
	for contentType, mark := range map[string]func(context.Context) context.Context{
		"text/event-stream": context.WithoutCancel, "application/zip": staunchhttp.LongTransfer,
	} {
		dependencyTestBoth(t, guard.Policy{}, func(t *testing.T, d *dependency) {
			d.handler = dependencyDrip(200, contentType, 4*time.Minute, 4*time.Minute, time.Hour)
			start := time.Now()
			body, err := clientCall(d.Client, d.request("GET", "/", nil).WithContext(mark(t.Context())))
			clientWant(t, "body", body, "111")
			clientWant(t, "lasted", time.Since(start), 13*time.Minute)
			clientWantVerdict(t, err, "timeout", fault.MayHaveApplied)
			clientWant(t, "failures", d.failures(), 0)
		})
	}
}

func TestALongUploadLastsWhileItMakesProgress(t *testing.T) {
	dependencyTestBoth(t, guard.Policy{}, func(t *testing.T, d *dependency) {
		reader, writer := io.Pipe()
		go func() {
			for range 20 {
				time.Sleep(5 * time.Second)
				fmt.Fprint(writer, "x")
			}
			_ = writer.Close()
		}()
		_, err := clientCall(d.Client, d.request("POST", "/", reader).WithContext(staunchhttp.LongTransfer(t.Context())))
		clientWantError(t, err, nil)
		clientWant(t, "body", d.requests()[0].body, strings.Repeat("x", 20))
	})
}

func TestAnUpgradedConnectionLastsUntilItIsIdle(t *testing.T) {
	for _, dialEnds := range []bool{false, true} {
		dependencyTest(t, guard.Policy{}, func(t *testing.T, d *dependency) {
			d.handler = func(w http.ResponseWriter, _ *http.Request) {
				conn, _, _ := http.NewResponseController(w).Hijack()
				defer conn.Close()
				fmt.Fprint(conn, "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: echo\r\n\r\n")
				_, _ = io.Copy(conn, conn)
			}
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			conn := d.start(d.request("GET", "/", nil, "Connection", "Upgrade", "Upgrade", "echo").WithContext(ctx)).Body.(io.ReadWriteCloser)
			defer conn.Close()
			if dialEnds {
				cancel()
			}
			echo := make([]byte, 2)
			for range 3 {
				time.Sleep(4 * time.Minute)
				fmt.Fprint(conn, "hi")
				_, err := io.ReadFull(conn, echo)
				clientWantError(t, err, nil)
			}
			clientWantError(t, conn.(interface{ CloseWrite() error }).CloseWrite(), http.ErrNotSupported)
			if !dialEnds {
				_, err := conn.Read(echo)
				clientWantVerdict(t, err, "timeout", fault.MayHaveApplied)
			}
		})
	}
}
