package chaos_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"github.com/staunch/staunch/chaos"
)

type protocol string

const (
	http1    protocol = "HTTP1"
	http1TLS protocol = "HTTP1 over TLS"
	http2    protocol = "HTTP2"
)

func eachProtocol(t *testing.T, test func(*testing.T, protocol)) {
	for _, p := range []protocol{http1, http1TLS, http2} {
		t.Run(string(p), func(t *testing.T) { test(t, p) })
	}
}

func (p protocol) serve(t *testing.T, handler http.Handler) *httptest.Server {
	server := httptest.NewUnstartedServer(handler)
	server.EnableHTTP2 = p == http2
	if p == http1 {
		server.Start()
	} else {
		server.StartTLS()
	}
	t.Cleanup(server.Close)
	return server
}

func isStreamReset(err error) bool {
	return err != nil && strings.Contains(err.Error(), "INTERNAL_ERROR")
}

func send(ctx context.Context, server *httptest.Server, method string, body io.Reader) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, method, server.URL, body)
	if err != nil {
		return nil, err
	}
	return server.Client().Do(req)
}

// cashier flushes early and finishes late, so a fault that leaks its answer or
// cancels its work is caught.
type cashier struct{ charges atomic.Int32 }

func (c *cashier) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	defer r.Body.Close()
	w.Header().Set("Receipt", "1")
	w.WriteHeader(http.StatusCreated)
	fmt.Fprint(w, "rece")
	w.(http.Flusher).Flush()
	if r.Context().Err() == nil {
		c.charges.Add(1)
	}
	fmt.Fprint(w, "ipt")
}

// A client must see the same answers whichever side applies the fault.
func TestAnswersOverRealSockets(t *testing.T) {
	busy := chaos.Status(503).WithHeader("Retry-After", "2").WithBody("busy")
	tests := []struct {
		name, method string
		fault        chaos.Fault
		want         string // status|Receipt|Retry-After|body
		charges      int32
	}{
		{"pass", "POST", chaos.Pass(), "201 Created|1||receipt", 1},
		{"status", "POST", busy, "503 Service Unavailable||2|busy", 0},
		{"status for HEAD", "HEAD", busy, "503 Service Unavailable||2|", 0},
		{"status with no body", "POST", chaos.Status(204).WithBody("x"), "204 No Content|||", 0},
		{"status after work", "POST", chaos.Status(502).AfterWork(), "502 Bad Gateway|||", 1},
		{"cut at the very end", "POST", chaos.CutBody(7), "201 Created|1||receipt", 1},
	}
	eachProtocol(t, func(t *testing.T, p protocol) {
		var work cashier
		var onServer, onClient chaos.Script
		server := p.serve(t, chaos.Handler(&onServer, &work))
		server.Client().Transport = chaos.Transport(&onClient, server.Client().Transport)
		for side, script := range map[string]*chaos.Script{"server": &onServer, "client": &onClient} {
			for _, test := range tests {
				script.Set(test.fault)
				resp, err := send(t.Context(), server, test.method, nil)
				body, err := readAll(resp, err)
				if err != nil {
					t.Fatalf("%s on the %s: %v", test.name, side, err)
				}
				got := strings.Join([]string{resp.Status, resp.Header.Get("Receipt"), resp.Header.Get("Retry-After"), body}, "|")
				if charges := work.charges.Swap(0); got != test.want || charges != test.charges {
					t.Errorf("%s on the %s: got %s with %d charges", test.name, side, got, charges)
				}
			}
		}
	})
}

func TestHandlerBreaksTheConnection(t *testing.T) {
	eachProtocol(t, func(t *testing.T, p protocol) {
		broken := isReset
		if p == http2 {
			broken = isStreamReset
		}
		var work cashier
		server := p.serve(t, chaos.Handler(chaos.NewScript(chaos.Reset(), chaos.Refuse(), chaos.LoseResponse()), &work))
		for i, charges := range []int32{0, 0, 1} {
			if _, err := send(t.Context(), server, "POST", nil); !broken(err) || work.charges.Load() != charges {
				t.Errorf("call %d: got %v with %d charges", i, err, work.charges.Load())
			}
		}
		if body, err := readAll(send(t.Context(), server, "POST", nil)); body != "receipt" || err != nil {
			t.Errorf("after the faults: got %q, %v", body, err)
		}
	})
}

func TestHandlerCutsAnEndlessStream(t *testing.T) {
	eachProtocol(t, func(t *testing.T, p protocol) {
		broken := is(io.ErrUnexpectedEOF)
		if p == http2 {
			broken = isStreamReset
		}
		script := chaos.NewScript()
		server := p.serve(t, chaos.Handler(script, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			fmt.Fprint(w, "tick")
			fmt.Fprint(w, "tock")
			if n, err := fmt.Fprint(w, "late"); n != 0 || err == nil {
				t.Errorf("a write past the cut returned %d, %v", n, err)
			}
			<-r.Context().Done()
		})))
		for _, want := range []string{"", "tick", "tickto"} {
			script.Set(chaos.CutBody(int64(len(want))))
			resp, err := send(t.Context(), server, "POST", nil)
			if err != nil {
				t.Fatal(err)
			}
			if body, err := readAll(resp, nil); body != want || !broken(err) {
				t.Errorf("got %q, %v; want %q", body, err, want)
			}
		}
	})
}

// signalPlan announces each call.
type signalPlan struct {
	fault   chaos.Fault
	started func()
}

func (p signalPlan) Next() chaos.Fault {
	p.started()
	return p.fault
}

func TestHangEndsWhenTheClientLeaves(t *testing.T) {
	eachProtocol(t, func(t *testing.T, p protocol) {
		for _, fault := range []chaos.Fault{chaos.Hang(), chaos.Hang().AfterWork()} {
			for _, size := range []int{0, 10, 1 << 20} {
				ctx, leave := context.WithCancel(t.Context())
				ended := make(chan any)
				handler := chaos.Handler(signalPlan{fault, leave}, new(cashier))
				server := p.serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
					ended <- panicOf(func() { handler.ServeHTTP(w, r) })
					panic(http.ErrAbortHandler)
				}))
				_, err := send(ctx, server, "POST", strings.NewReader(strings.Repeat("x", size)))
				if !errors.Is(err, context.Canceled) {
					t.Errorf("with %d bytes: got %v", size, err)
				}
				wantAbort(t, <-ended)
			}
		}
	})
}

func TestHangEndsWithItsContextDuringAStalledUpload(t *testing.T) {
	eachProtocol(t, func(t *testing.T, p protocol) {
		ended := make(chan any)
		server := p.serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			ctx, cancel := context.WithCancel(r.Context())
			handler := chaos.Handler(signalPlan{chaos.Hang(), cancel}, nil)
			ended <- panicOf(func() { handler.ServeHTTP(w, r.WithContext(ctx)) })
			panic(http.ErrAbortHandler)
		}))
		stalled, upload := io.Pipe()
		go func() {
			wantAbort(t, <-ended)
			_ = upload.Close()
		}()
		if _, err := send(t.Context(), server, "POST", stalled); err == nil {
			t.Error("the hang was answered")
		}
	})
}

func wantAbort(t *testing.T, panicked any) {
	t.Helper()
	if err, _ := panicked.(error); !errors.Is(err, http.ErrAbortHandler) {
		t.Errorf("the handler ended with %v, want an abort", panicked)
	}
}

func TestHandlerInVirtualTime(t *testing.T) {
	for _, test := range []struct {
		name       string
		fault      chaos.Fault
		body       io.Reader
		wantBody   string
		wantPanic  any
		wantToTake time.Duration
	}{
		{"latency", chaos.Latency(time.Second), nil, "receipt", nil, time.Second},
		{"latency past the deadline", chaos.Latency(time.Hour), nil, "", http.ErrAbortHandler, time.Minute},
		{"hang", chaos.Hang(), strings.NewReader("order"), "", http.ErrAbortHandler, time.Minute},
		{"hang with an unreadable body", chaos.Hang(), iotest.ErrReader(errBoom), "", http.ErrAbortHandler, 0},
		{"error", chaos.Error(errBoom), nil, "Internal Server Error\n", nil, 0},
		{"panic", chaos.Panic("oops"), nil, "", "oops", 0},
		{"lost response", chaos.LoseResponse(), nil, "", http.ErrAbortHandler, 0},
	} {
		t.Run(test.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
				defer cancel()
				w, r, start := httptest.NewRecorder(), httptest.NewRequestWithContext(ctx, "POST", "/", test.body), time.Now()
				panicked := panicOf(func() { chaos.Handler(chaos.NewScript(test.fault), new(cashier)).ServeHTTP(w, r) })
				if panicked != test.wantPanic || w.Body.String() != test.wantBody || time.Since(start) != test.wantToTake {
					t.Errorf("got %q and panic %v after %v", w.Body, panicked, time.Since(start))
				}
			})
		})
	}
}

func TestHandlerUnderAFaultHasDeadlinesButNoConnection(t *testing.T) {
	script := chaos.NewScript(chaos.Status(502).AfterWork(), chaos.CutBody(1))
	server := http1.serve(t, chaos.Handler(script, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		control := http.NewResponseController(w)
		if err := control.SetWriteDeadline(time.Time{}); err != nil {
			t.Errorf("deadline: %v", err)
		}
		if _, _, err := control.Hijack(); !errors.Is(err, http.ErrNotSupported) {
			t.Errorf("hijack: %v", err)
		}
	})))
	for range 2 {
		if _, err := readAll(send(t.Context(), server, "POST", nil)); err != nil {
			t.Error(err)
		}
	}
}
