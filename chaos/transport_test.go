package chaos_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"github.com/staunch/staunch/chaos"
)

type trackedBody struct {
	io.Reader
	closes int
}

func (b *trackedBody) Close() error {
	b.closes++
	return nil
}

// fakeBase answers without a network.
type fakeBase struct {
	status     int
	body       trackedBody
	err        error
	runs       int
	idleClosed bool
}

func newBase() *fakeBase {
	return &fakeBase{status: http.StatusOK, body: trackedBody{Reader: strings.NewReader("receipt")}}
}

func (b *fakeBase) RoundTrip(req *http.Request) (*http.Response, error) {
	b.runs++
	req.Body.Close()
	if b.err != nil {
		return nil, b.err
	}
	return &http.Response{StatusCode: b.status, Body: &b.body}, nil
}

func (b *fakeBase) CloseIdleConnections() { b.idleClosed = true }

// roundTrip also checks the RoundTripper contract.
func roundTrip(ctx context.Context, t *testing.T, fault chaos.Fault, base http.RoundTripper) (*http.Response, error) {
	t.Helper()
	body := &trackedBody{Reader: strings.NewReader("order")}
	defer func() {
		if body.closes != 1 {
			t.Errorf("the request's body was closed %d times", body.closes)
		}
	}()
	req := httptest.NewRequestWithContext(ctx, http.MethodPost, "http://127.0.0.1/", body)
	resp, err := chaos.Transport(chaos.NewScript(fault), base).RoundTrip(req)
	if (resp == nil) == (err == nil) {
		t.Fatalf("got response %v with error %v", resp, err)
	}
	return resp, err
}

func readAll(resp *http.Response, err error) (string, error) {
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	return string(body), err
}

func TestTransport(t *testing.T) {
	for _, test := range callerFaults {
		t.Run(test.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
				defer cancel()
				base, start := newBase(), time.Now()
				body, err := readAll(roundTrip(ctx, t, test.fault, base))
				if !test.wantErr(err) || (body == "receipt") != (err == nil) || time.Since(start) != test.takes {
					t.Errorf("got %q, %v after %v", body, err, time.Since(start))
				}
				if base.runs != test.runs || base.body.closes != test.runs {
					t.Errorf("%d requests sent and %d responses closed, want %d", base.runs, base.body.closes, test.runs)
				}
			})
		})
	}
}

func TestTransportReturnsTheContextsCause(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeoutCause(t.Context(), time.Second, errBoom)
		defer cancel()
		for _, fault := range []chaos.Fault{chaos.Hang(), chaos.Status(503)} {
			if _, err := roundTrip(ctx, t, fault, newBase()); !errors.Is(err, errBoom) {
				t.Errorf("got %v", err)
			}
		}
	})
}

func TestTransportPanics(t *testing.T) {
	if got := panicOf(func() { _, _ = roundTrip(t.Context(), t, chaos.Panic("oops"), newBase()) }); got != "oops" {
		t.Errorf("got %v", got)
	}
}

func TestTransportKeepsRealFailures(t *testing.T) {
	for _, fault := range []chaos.Fault{chaos.LoseResponse(), chaos.CutBody(1)} {
		for _, base := range []*fakeBase{{err: errBoom}, {body: trackedBody{Reader: iotest.ErrReader(errBoom)}}} {
			if _, err := readAll(roundTrip(t.Context(), t, fault, base)); !errors.Is(err, errBoom) {
				t.Errorf("got %v", err)
			}
		}
	}
}

func TestTransportDoesNotReadAnUpgrade(t *testing.T) {
	base := &fakeBase{status: http.StatusSwitchingProtocols, body: trackedBody{Reader: iotest.ErrReader(errBoom)}}
	if _, err := roundTrip(t.Context(), t, chaos.LoseResponse(), base); !isReset(err) {
		t.Errorf("lost: got %v", err)
	}
	if resp, err := roundTrip(t.Context(), t, chaos.CutBody(1), base); err != nil || resp.Body != &base.body {
		t.Errorf("cut: got %v, %v", resp, err)
	}
}

func TestCutBodyStaysCut(t *testing.T) {
	resp, err := roundTrip(t.Context(), t, chaos.CutBody(3), newBase())
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"rec", ""} {
		if got, err := io.ReadAll(iotest.OneByteReader(resp.Body)); string(got) != want || !errors.Is(err, io.ErrUnexpectedEOF) {
			t.Errorf("got %q, %v; want %q", got, err, want)
		}
	}
}

func TestStatusHeadersAreNotShared(t *testing.T) {
	fault := chaos.Status(429).WithHeader("Retry-After", "1")
	fault.WithHeader("Retry-After", "2")
	for range 2 {
		resp, err := roundTrip(t.Context(), t, fault, newBase())
		if err != nil || strings.Join(resp.Header["Retry-After"], ",") != "1" {
			t.Fatalf("got %v, %v", resp, err)
		}
		resp.Header["Retry-After"][0] = "changed"
	}
}

func TestTransportClosesIdleConnections(t *testing.T) {
	base := newBase()
	(&http.Client{Transport: chaos.Transport(chaos.NewScript(), base)}).CloseIdleConnections()
	if !base.idleClosed {
		t.Error("the call did not reach the base")
	}
}
