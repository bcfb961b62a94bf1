package staunchhttp

import (
	"net/http"
	"net/http/httptrace"
	"sync"

	"github.com/staunch/staunch/guard"
)

// wire follows one attempt through net/http, to learn whether anything was sent
// and to stop it from being sent twice.
//
// When a reused connection dies before the response, net/http resends a request
// without a body if it is a GET or has an Idempotency-Key, once for each idle
// connection. No setting turns that off, but a trace sees it coming.
type wire struct {
	trace      httptrace.ClientTrace
	attempt    *guard.Attempt
	idempotent bool
	timeout    [1]string // memory for that header

	mu sync.Mutex
	wireState
	host   string // of the connection last asked for
	sentTo string
	// unanswered says that headers have gone out and nothing has come back. A
	// base that makes a request of its own first, as for a token, gets an answer.
	unanswered bool
}

type wireState struct {
	traced        bool // a connection was asked for
	connected     bool
	resendStopped bool
	sends         int
	http2         bool
}

func newWire(attempt *guard.Attempt, base http.RoundTripper, req *http.Request) *wire {
	w := &wire{attempt: attempt, idempotent: idempotent(req.Method)}
	w.trace.GetConn, w.trace.GotConn = w.getConn, w.gotConn
	if onlyHTTP1(base, req) {
		w.trace.WroteHeaders = func() { w.sent(false) }
	} else {
		// Only the fields tell the protocol, and net/http allocates for each of them.
		w.trace.WroteHeaderField, w.trace.GotFirstResponseByte = w.wroteField, w.answered
	}
	return w
}

// onlyHTTP1 reports whether base will send req alone, and over HTTP/1.
func onlyHTTP1(base http.RoundTripper, req *http.Request) bool {
	t, ok := base.(*http.Transport)
	return ok && req.URL.Scheme == "http" && (t.Protocols == nil || !t.Protocols.UnencryptedHTTP2())
}

func (w *wire) state() wireState {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.wireState
}

func (w *wire) getConn(host string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.traced, w.host = true, host
	w.stopResend()
}

// stopResend ends the attempt if it is after a second connection for a request
// that has gone out. The caller holds mu.
func (w *wire) stopResend() {
	// HTTP/2 resends only what a server turned away, or rejected as malformed.
	// The latter may have been applied, which matters only to a write.
	if w.unanswered && w.host == w.sentTo && (!w.http2 || !w.idempotent || w.sends > maxTurnedAway) {
		w.resendStopped = true
		w.attempt.Cancel()
	}
}

func (w *wire) gotConn(info httptrace.GotConnInfo) {
	w.mu.Lock()
	defer w.mu.Unlock()
	// HTTP/2 skips GetConn for a connection that another request dialled and left unused.
	w.traced, w.connected = true, true
	w.stopResend()
	// HTTP/1 writes to an idle connection without a look at the context. HTTP/2
	// does look, and shares its connection with other requests.
	if w.resendStopped && !w.http2 {
		info.Conn.Close()
	}
}

func (w *wire) wroteField(name string, _ []string) {
	if name == "Host" || name == ":authority" {
		w.sent(name == ":authority")
	}
}

func (w *wire) sent(http2 bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.sends++
	w.unanswered, w.sentTo, w.http2 = true, w.host, http2
}

func (w *wire) answered() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.unanswered = false
}
