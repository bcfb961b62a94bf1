package staunchhttp

import (
	"bufio"
	"context"
	"errors"
	"net"
	"net/http"
	"strings"
	"sync/atomic"

	"github.com/staunch/staunch/fault"
	"github.com/staunch/staunch/internal/mark"
)

// writer notes whether a response has begun. It holds back only [plainText].
type writer struct {
	http.ResponseWriter
	watch *stallWatch // nil if an outer writer has it

	started  atomic.Bool
	status   atomic.Int32 // 0 unless WriteHeader began the response
	sent     atomic.Int64
	hijacked atomic.Pointer[net.Conn]
	plain    *plainText // nil unless the body is to be redacted

	// What middleware around us had set, which an error answer must keep.
	encoding, cookies []string
}

func (w *writer) wrap(inner http.ResponseWriter, watch *stallWatch) {
	h := inner.Header()
	w.ResponseWriter, w.watch, w.encoding, w.cookies = inner, watch, h["Content-Encoding"], h["Set-Cookie"]
}

// withdrawHeaders removes the headers that described the answer which the
// handler meant to give. Others, such as CORS's, apply to an error too.
func (w *writer) withdrawHeaders(h http.Header, class fault.Class) {
	restore := func(name string, values []string) {
		if h[name] = values; values == nil {
			delete(h, name)
		}
	}
	for name := range h {
		switch name {
		case "Content-Length", "Content-Disposition", "Content-Language", "Content-Location", "Content-Range", "Content-Digest",
			"Repr-Digest", "Etag", "Last-Modified", "Expires", "Cdn-Cache-Control", "Surrogate-Control",
			"Location", "Trailer", "Transfer-Encoding", headerApplied:
			delete(h, name)
		case "Content-Encoding":
			restore(name, w.encoding)
		case "Set-Cookie":
			if class != fault.Outcome { // a 401 may well clear a session
				restore(name, w.cookies)
			}
		}
	}
}

func (w *writer) WriteHeader(status int) {
	if invitesRetry(status) && !w.started.Load() && w.watch != nil {
		// Here, so that it also goes out when a handler writes its own answer.
		if w.watch.in.request.RetriesSpent.Load() {
			w.Header().Set(headerShouldRetry, "false")
		}
		if status >= http.StatusInternalServerError {
			w.holdPlainText()
		}
	}
	w.ResponseWriter.WriteHeader(status)
	if final := status >= http.StatusOK || status == http.StatusSwitchingProtocols; final && !w.started.Load() {
		w.status.Store(int32(status))
		w.started.Store(true)
	}
}

func invitesRetry(status int) bool {
	return status >= http.StatusInternalServerError ||
		status == http.StatusRequestTimeout || status == http.StatusTooEarly || status == http.StatusTooManyRequests
}

func (w *writer) Write(p []byte) (int, error) {
	if w.plain != nil {
		return w.writePlainText(p)
	}
	return w.send(p)
}

const buffered = 4 << 10

func (w *writer) send(p []byte) (written int, err error) {
	w.started.Store(true)
	// Past what net/http buffers, the client sets the pace.
	if total := w.sent.Add(int64(len(p))); w.watch != nil && total > buffered && total-int64(len(p)) <= buffered {
		w.watch.in.release()
	}
	for {
		w.watch.enter(writing)
		n, err := w.ResponseWriter.Write(p[written:min(len(p), written+progressStep)])
		w.watch.leave(writing)
		if written += n; err != nil || written == len(p) || n == 0 {
			return written, writeError(err)
		}
	}
}

// writeError blames the client for a failed write, unless the handler misused
// the response. HTTP/2's errors for this have no type to know them by.
func writeError(err error) error {
	if err == nil {
		return nil
	}
	for _, ours := range []error{http.ErrBodyNotAllowed, http.ErrContentLength, http.ErrHijacked, http.ErrHandlerTimeout, http.ErrNotSupported} {
		if errors.Is(err, ours) {
			return err
		}
	}
	if strings.HasSuffix(err.Error(), "more than declared Content-Length") { // HTTP/2's ErrContentLength
		return err
	}
	return &mark.Mark{Cause: err, Code: mark.Cancelled}
}

func (w *writer) Flush() { _ = w.FlushError() } // http.Flusher has no way to say

// FlushError serves http.ResponseController.
func (w *writer) FlushError() error {
	w.releasePlainText()
	w.watch.enter(writing)
	defer w.watch.leave(writing)
	err := http.NewResponseController(w.ResponseWriter).Flush()
	if !errors.Is(err, http.ErrNotSupported) {
		w.started.Store(true)
		w.watch.stream()
	}
	return writeError(err)
}

func (w *writer) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	w.releasePlainText()
	conn, stream, err := http.NewResponseController(w.ResponseWriter).Hijack()
	if err != nil {
		return nil, nil, err
	}
	w.started.Store(true)
	w.hijacked.Store(&conn)
	if w.watch != nil {
		w.watch.stream()
		// net/http has forgotten the connection, so a drain that runs out of time
		// could not otherwise wake a handler that is blocked on it.
		ctx := w.watch.in.original.Context()
		context.AfterFunc(ctx, func() {
			if errors.Is(context.Cause(ctx), mark.Unavailable) {
				conn.Close()
			}
		})
	}
	return conn, stream, nil
}

// CloseNotify is deprecated, but routers such as gin assert that it is there.
func (w *writer) CloseNotify() <-chan bool {
	if notifier, ok := w.ResponseWriter.(interface{ CloseNotify() <-chan bool }); ok {
		return notifier.CloseNotify()
	}
	return nil
}

// Unwrap serves http.ResponseController.
func (w *writer) Unwrap() http.ResponseWriter { return w.ResponseWriter }
