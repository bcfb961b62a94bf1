package staunchhttp

import (
	"errors"
	"net/http"

	"github.com/staunch/staunch/boundary"
	"github.com/staunch/staunch/fault"
	"github.com/staunch/staunch/internal/protect"
)

// HandlerFunc is a handler that returns its error, to be passed to [Error]. So
// is a panic, from the goroutine where it happened.
type HandlerFunc func(http.ResponseWriter, *http.Request) error

// ServeHTTP calls f. Outside a [Server] it is still safe, but knows only the
// built-in errors, and logs to slog.Default().
func (f HandlerFunc) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	in := inboundOf(r.Context())
	if in == nil {
		standalone := server{Options: defaultOptions, boundary: boundary.New(boundary.Config{}), next: f}
		standalone.ServeHTTP(w, r)
		return
	}
	tracked, ok := w.(*writer)
	if !ok {
		// Middleware in between may buffer, and hide from the server's writer
		// that this response has begun.
		tracked = new(writer)
		tracked.wrap(w, nil)
	}
	in.adoptPattern(r)
	in.handlers.Add(1)
	defer in.logOwnAnswer()
	defer in.handlers.Add(-1)
	serve(tracked, r, f)
}

func serve(w *writer, r *http.Request, fn HandlerFunc) {
	protect.Call(func() error { return fn(w, r) }, func(err error) { Error(w, r, err) })
}

// Error logs err once and answers with its public view, for handlers that
// cannot return an error. It does nothing for nil.
//
// If the response has begun, it aborts the connection by panicking with
// http.ErrAbortHandler, so that half an answer is never taken for a whole one.
// But an error answer that was written and not flushed, as by a framework, is
// left as it is, unless err is a panic.
func Error(w http.ResponseWriter, r *http.Request, err error) {
	if err == nil {
		return
	}
	in := inboundOf(r.Context())
	if in == nil {
		HandlerFunc(func(http.ResponseWriter, *http.Request) error { return err }).ServeHTTP(w, r)
		return
	}
	in.adoptPattern(r)
	verdict := boundary.Report(r.Context(), err)
	tracked, ok := w.(*writer)
	if !ok {
		// Middleware made w, and may encode whatever is written to it.
		tracked = &writer{encoding: w.Header()["Content-Encoding"], cookies: in.writer.cookies}
	}
	if conn := in.writer.hijacked.Load(); conn != nil {
		(*conn).Close()
		return
	}
	if in.answeredWithError(tracked) {
		if _, panicked := errors.AsType[*fault.PanicError](err); !panicked {
			in.own.explained.Store(true)
			return
		}
	}
	if tracked.started.Load() || in.writer.started.Load() || in.aborted.Load() {
		// The flag outlasts middleware that swallows the panic. But middleware
		// that has timed this handler out has a whole answer of its own to send.
		if timedOut := tracked != &in.writer && r.Context().Err() != nil; !timedOut {
			in.aborted.Store(true)
		}
		panic(http.ErrAbortHandler)
	}
	if in.handlers.Load() > 1 {
		verdict.Effect = fault.MayHaveApplied // a handler cannot speak for the one that called it
	}
	tracked.withdrawHeaders(w.Header(), verdict.Class)
	in.answer(w, r, &verdict)
}

// answeredWithError reports whether a whole error answer has been written, to the
// client or else to w.
func (in *inbound) answeredWithError(w *writer) bool {
	if in.writer.started.Load() {
		w = &in.writer
	}
	return w.status.Load() >= http.StatusBadRequest && !in.watch.streaming.Load() && !in.aborted.Load()
}
