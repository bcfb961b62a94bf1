// Package cutproxy loses a server's answer, on a real connection.
package cutproxy

import (
	"bytes"
	"context"
	"net"
	"sync"
	"sync/atomic"
	"testing"
)

// Cut says which answer to lose, and how.
type Cut struct {
	// After is text in the request, in lower case. It matches in any case.
	After string
	// Reset ends the connection with a reset, not an orderly close.
	Reset bool
	// Stall, if set, is called in place of the cut, and the connection stays
	// open and silent.
	Stall func()
}

// Start forwards loopback connections to target until the test ends, and
// returns its own address. A request that matches reaches the server, and the
// connection is cut once the server answers, so the work is certainly done.
func Start(t testing.TB, target string, cut Cut) string {
	t.Helper()
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	var running sync.WaitGroup
	t.Cleanup(func() {
		_ = listener.Close()
		running.Wait()
	})
	running.Go(func() {
		for {
			client, err := listener.AcceptTCP()
			if err != nil {
				return
			}
			running.Go(func() { cut.serve(t.Context(), client, target) })
		}
	})
	return listener.Addr().String()
}

func (c Cut) serve(ctx context.Context, client *net.TCPConn, target string) {
	server, err := net.Dial("tcp", target)
	if err != nil {
		_ = client.Close()
		return
	}
	hangUp := func() { _, _ = client.Close(), server.Close() }
	defer context.AfterFunc(ctx, hangUp)()

	var matched atomic.Bool
	var requests sync.WaitGroup
	defer requests.Wait()
	requests.Go(func() {
		defer hangUp()
		forward(server, client, func(request []byte) bool {
			if bytes.Contains(bytes.ToLower(request), []byte(c.After)) {
				matched.Store(true)
			}
			return true
		})
	})
	forward(client, server, func([]byte) bool { return !matched.Load() })
	if matched.Load() && c.Stall != nil {
		c.Stall()
		return
	}
	if c.Reset {
		_ = client.SetLinger(0)
	}
	hangUp()
}

// forward copies until either side fails or pass refuses what was read.
func forward(to, from net.Conn, pass func([]byte) bool) {
	buffer := make([]byte, 32<<10)
	for {
		n, err := from.Read(buffer)
		if err != nil || !pass(buffer[:n]) {
			return
		}
		if _, err := to.Write(buffer[:n]); err != nil {
			return
		}
	}
}
