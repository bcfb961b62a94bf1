package chaos

import (
	"context"
	"io"
	"maps"
	"net"
	"net/http"
	"time"
)

// Handler returns next with the plan's faults applied to its requests.
//
// A fault that breaks the connection sends a TCP reset over HTTP/1, and resets only
// its own stream over HTTP/2. It then panics with [http.ErrAbortHandler], as do a
// cut body and a hang that has ended, so that no server or middleware takes the
// silence for an empty 200.
func Handler(plan Plan, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fault := plan.Next()
		if !fault.wait(r.Context()) {
			panic(http.ErrAbortHandler)
		}
		if fault.afterWork {
			serveUnheard(w, r, next)
		}
		switch fault.kind {
		case kindPass:
			next.ServeHTTP(w, r)
		case kindError:
			http.Error(w, http.StatusText(http.StatusInternalServerError), http.StatusInternalServerError)
		case kindStatus:
			maps.Copy(w.Header(), fault.header.Clone())
			w.WriteHeader(fault.status)
			_, _ = io.WriteString(w, fault.body) // nobody to tell if the client left
		case kindHang:
			hang(w, r)
			panic(http.ErrAbortHandler)
		case kindRefuse, kindReset:
			resetConnection(w)
			panic(http.ErrAbortHandler)
		case kindCut:
			serveCut(w, r, next, fault.keepBytes)
		case kindPanic:
			panic(fault.panicValue)
		}
	})
}

// serveUnheard runs next and lets nothing that it writes reach the client.
func serveUnheard(w http.ResponseWriter, r *http.Request, next http.Handler) {
	inner := *r
	inner.Body = io.NopCloser(r.Body) // a hang may yet have to read the rest
	next.ServeHTTP(&muteWriter{wrapper: wrapper{w}, header: w.Header().Clone()}, &inner)
}

// serveCut runs next, which sees the cut as a client that left: its write fails
// and its context ends. That is what stops an endless stream.
func serveCut(w http.ResponseWriter, r *http.Request, next http.Handler, keep int64) {
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	writer := &cutWriter{wrapper: wrapper{w}, left: keep, onCut: cancel}
	next.ServeHTTP(writer, r.WithContext(ctx))
	if writer.left < 0 {
		panic(http.ErrAbortHandler)
	}
}

// hang returns when the request's context ends or the client leaves.
func hang(w http.ResponseWriter, r *http.Request) {
	// An HTTP/1 server watches for a departed client only once the body is read. If
	// it cannot be read, the departure would never be noticed, so the hang ends now.
	if r.ProtoMajor == 1 && r.Body != nil && drainBody(w, r) != nil {
		return
	}
	<-r.Context().Done()
}

// drainBody gives up on a stalled upload when the request's context ends.
func drainBody(w http.ResponseWriter, r *http.Request) error {
	interrupted := make(chan struct{})
	stop := context.AfterFunc(r.Context(), func() {
		defer close(interrupted)
		_ = http.NewResponseController(w).SetReadDeadline(time.Now()) // if unsupported, the read ends with the client
	})
	_, err := io.Copy(io.Discard, r.Body)
	if !stop() {
		<-interrupted // w must not be used after the handler returns
	}
	return err
}

// resetConnection sends a TCP reset if w gives up its connection.
func resetConnection(w http.ResponseWriter) {
	conn, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	// Closing a TLS connection would first say a polite goodbye.
	if secured, ok := conn.(interface{ NetConn() net.Conn }); ok {
		conn = secured.NetConn()
	}
	if tcp, ok := conn.(interface{ SetLinger(int) error }); ok {
		_ = tcp.SetLinger(0) // failing that, a plain close still loses the answer
	}
	conn.Close()
}
