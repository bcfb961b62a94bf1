package staunchhttp_test

import (
	"context"
	"crypto/tls"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httptrace"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/staunch/staunch/chaos"
	"github.com/staunch/staunch/fault"
	"github.com/staunch/staunch/guard"
	"github.com/staunch/staunch/staunchhttp"
)

func TestIdleConnectionsAddNoAttempts(t *testing.T) {
	for _, row := range []struct {
		method, body string
		honours      bool
		runs         int32
	}{{"GET", "", false, 3}, {"POST", "", false, 1}, {"POST", "pay", false, 1}, {"POST", "", true, 3}, {"POST", "pay", true, 3}} {
		for name, wrap := range clientBases {
			t.Run(fmt.Sprint(row, name), func(t *testing.T) {
				dependencyTest(t, guard.Policy{HonoursKeys: row.honours}, func(t *testing.T, d *dependency) {
					d.over(wrap(d.base))
					d.script.Set(chaos.Latency(time.Second).Times(8), chaos.LoseResponse().Forever())
					var warming sync.WaitGroup
					for range 8 {
						warming.Go(func() { _, _ = d.get() })
					}
					warming.Wait()
					clientWant(t, "idle connections", d.open.Load(), 8)

					_, err := clientCall(d.Client, d.request(row.method, "/", strings.NewReader(row.body), "Idempotency-Key", "k"))
					synctest.Wait()
					clientWantVerdict(t, err, "network_failure", fault.MayHaveApplied)
					clientWant(t, "runs", d.runs.Load()-8, row.runs)
				})
			})
		}
	}
}

func TestAWriteIsRetriedIfItsIdleConnectionHadClosed(t *testing.T) {
	dependencyTest(t, guard.Policy{}, func(t *testing.T, d *dependency) {
		_, _ = d.get()
		synctest.Wait()
		ctx := httptrace.WithClientTrace(t.Context(), &httptrace.ClientTrace{GotConn: func(info httptrace.GotConnInfo) {
			if info.Reused {
				d.server.SetKeepAlivesEnabled(false) // closes the idle connections
				synctest.Wait()
			}
		}})
		_, err := clientCall(d.Client, d.request("POST", "/", strings.NewReader("pay")).WithContext(ctx))
		clientWantError(t, err, nil)
		clientWant(t, "runs and dials", [2]int32{d.runs.Load(), d.dials.Load()}, [2]int32{2, 2})
	})
}

func TestABaseMayMakeARequestOfItsOwnFirst(t *testing.T) {
	dependencyTestBoth(t, guard.Policy{}, func(t *testing.T, d *dependency) {
		d.over(clientBase(func(req *http.Request) (*http.Response, error) {
			_, err := clientCall(&http.Client{Transport: d.base}, d.request("POST", "/token", nil).WithContext(req.Context()))
			clientWantError(t, err, nil)
			return d.base.RoundTrip(req)
		}))
		_, err := d.post()
		clientWantError(t, err, nil)
		clientWant(t, "runs", d.runs.Load(), 2)
	})
}

// HTTP/2 reports no GetConn for such a connection, as if nothing had been sent.
func TestAWriteLostOnAConnectionThatAnotherCallDialledMayHaveBeenApplied(t *testing.T) {
	server := httptest.NewUnstartedServer(chaos.Handler(chaos.NewScript(chaos.LoseResponse()), http.NotFoundHandler()))
	server.EnableHTTP2 = true
	server.StartTLS()
	defer server.Close()
	base := server.Client().Transport.(*http.Transport)
	client := &http.Client{Transport: staunchhttp.Transport(clientGuard(t, guard.Policy{}), base)}
	base.CloseIdleConnections() // sets HTTP/2 up

	ctx, cancel := context.WithCancel(t.Context())
	left, pooled, upgrade := make(chan struct{}), make(chan struct{}), base.TLSNextProto["h2"]
	base.TLSNextProto["h2"] = func(host string, conn *tls.Conn) http.RoundTripper {
		defer close(pooled)
		cancel()
		<-left
		return upgrade(host, conn)
	}
	_, err := clientCall(client, clientRequest(t, "GET", server.URL, nil).WithContext(ctx))
	clientWantError(t, err, context.Canceled)
	close(left)
	<-pooled

	_, err = clientCall(client, clientRequest(t, "POST", server.URL, strings.NewReader("pay")))
	clientWantVerdict(t, err, "network_failure", fault.MayHaveApplied)
}

// dependencyFrames is an HTTP/2 server on loopback that turns its first requests
// away with the given frame, which net/http's server cannot be made to do.
func dependencyFrames(t *testing.T, secure bool, turnAway string, times int32) (url string, base *http.Transport, requests *atomic.Int32) {
	const data, headers, reset, settings, goAway, endStream, endHeaders, ack = 0, 1, 3, 4, 7, 1, 4, 1
	requests = new(atomic.Int32)
	serve := func(conn net.Conn) {
		defer conn.Close()
		send := func(kind, flags byte, stream uint32, payload ...byte) {
			_, _ = conn.Write(append(binary.BigEndian.AppendUint32([]byte{0, 0, byte(len(payload)), kind, flags}, stream), payload...))
		}
		_, _ = io.CopyN(io.Discard, conn, int64(len("PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n")))
		send(settings, 0, 0)
		for head := make([]byte, 9); ; {
			if _, err := io.ReadFull(conn, head); err != nil {
				return
			}
			_, _ = io.CopyN(io.Discard, conn, int64(binary.BigEndian.Uint32(head)>>8))
			switch kind, flags, stream := head[3], head[4], binary.BigEndian.Uint32(head[5:]); {
			case kind == settings && flags != ack:
				send(settings, ack, 0)
			case kind != data && kind != headers || flags&endStream == 0:
			case requests.Add(1) > times:
				send(headers, endHeaders|endStream, stream, 0x88) // :status 200
			case turnAway == "GOAWAY":
				send(goAway, 0, 0, make([]byte, 8)...)
			default:
				send(reset, 0, stream, 0, 0, 0, map[string]byte{"PROTOCOL_ERROR": 1, "INTERNAL_ERROR": 2, "REFUSED_STREAM": 7}[turnAway])
			}
		}
	}
	if secure {
		server := httptest.NewUnstartedServer(nil)
		server.EnableHTTP2 = true
		server.Config.TLSNextProto = map[string]func(*http.Server, *tls.Conn, http.Handler){"h2": func(_ *http.Server, conn *tls.Conn, _ http.Handler) { serve(conn) }}
		server.StartTLS()
		t.Cleanup(func() { server.CloseClientConnections(); server.Close() })
		return server.URL, server.Client().Transport.(*http.Transport), requests
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			context.AfterFunc(t.Context(), func() { conn.Close() })
			go serve(conn)
		}
	}()
	base = &http.Transport{Protocols: new(http.Protocols)}
	base.Protocols.SetUnencryptedHTTP2(true)
	return "http://" + listener.Addr().String(), base, requests
}

func TestHTTP2RepeatsAWriteOnlyIfTheServerDidNotStartOnIt(t *testing.T) {
	for _, row := range []struct {
		frame, method, body string
		times, requests     int32
		code                string
		effect              fault.Effect
	}{
		{"GOAWAY", "POST", "pay", 1, 2, "", 0},
		{"REFUSED_STREAM", "POST", "pay", 1, 2, "", 0},
		{"GOAWAY", "POST", "pay", 99, 4, "network_failure", fault.CallNotApplied},
		{"REFUSED_STREAM", "POST", "pay", 99, 4, "network_failure", fault.CallNotApplied},
		{"PROTOCOL_ERROR", "POST", "pay", 9, 1, "network_failure", fault.MayHaveApplied},
		{"INTERNAL_ERROR", "POST", "pay", 9, 1, "network_failure", fault.MayHaveApplied},
		{"PROTOCOL_ERROR", "POST", "", 9, 1, "network_failure", fault.MayHaveApplied},
		// Without a body, net/http does not say which frame it got.
		{"GOAWAY", "POST", "", 9, 1, "network_failure", fault.MayHaveApplied},
		{"GOAWAY", "GET", "", 1, 2, "", 0},
		{"GOAWAY", "GET", "", 99, 4, "network_failure", fault.MayHaveApplied},
		{"REFUSED_STREAM", "GET", "", 1, 2, "", 0},
		{"INTERNAL_ERROR", "GET", "", 9, 1, "network_failure", fault.MayHaveApplied},
	} {
		for _, protocol := range []string{"h2", "h2c"} {
			for name, wrap := range clientBases {
				t.Run(fmt.Sprint(row, protocol, name), func(t *testing.T) {
					url, base, requests := dependencyFrames(t, protocol == "h2", row.frame, row.times)
					g := clientGuard(t, guard.Policy{MaxAttempts: 1}) // being turned away costs no attempt
					_, err := clientCall(&http.Client{Transport: staunchhttp.Transport(g, wrap(base))}, clientRequest(t, row.method, url, strings.NewReader(row.body)))
					clientWantVerdict(t, err, row.code, row.effect)
					clientWant(t, "requests", requests.Load(), row.requests)
				})
			}
		}
	}
}
