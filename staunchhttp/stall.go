package staunchhttp

import (
	"context"
	"errors"
	"io"
	"net/http"
	"os"
	"reflect"
	"sync"
	"sync/atomic"
	"time"

	"github.com/staunch/staunch/internal/mark"
)

// activity is something that a handler can be blocked in.
type activity int

const (
	reading activity = iota
	writing
	delegating // to a nested Server, whose own limit applies
	activities
)

// progressStep bounds one read or write, so that a slow client shows progress.
const progressStep = 32 << 10

// stallWatch ends a request that makes no progress. A fixed deadline would cut
// the long uploads and downloads that do. A nil *stallWatch watches nothing.
type stallWatch struct {
	in     *inbound
	begun  time.Time
	cancel context.CancelCauseFunc

	lastProgress atomic.Int64
	blocked      [activities]atomic.Int32
	streaming    atomic.Bool

	// dormant says that the timer waits for the handler's first read or write.
	dormant atomic.Bool

	mu       sync.Mutex
	watching bool
	timer    *time.Timer
}

// start begins to watch a request whose context ends at deadline, unless that is zero.
func (s *stallWatch) start(ctx context.Context, deadline time.Time) context.Context {
	limit := s.in.server.StallTimeout
	if s.watching = limit != Unlimited; !s.watching {
		return ctx
	}
	// If the context ends before any stall could, all that is left to do is to
	// interrupt a blocked call.
	if !deadline.IsZero() && deadline.Sub(s.begun) < limit {
		s.cancel = func(error) {}
		s.dormant.Store(true)
		return ctx
	}
	ctx, s.cancel = context.WithCancelCause(ctx)
	s.arm()
	return ctx
}

func (s *stallWatch) arm() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.watching {
		s.timer = time.AfterFunc(s.in.server.StallTimeout, s.check)
	}
}

func (s *stallWatch) stop() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.watching {
		return
	}
	if s.watching = false; s.timer != nil {
		s.timer.Stop()
	}
	s.cancel(nil)
	if s.in.original.ProtoMajor == 1 && s.in.writer.hijacked.Load() == nil {
		s.boundTheRest()
	}
}

// boundTheRest limits what net/http does after a handler, and would wait forever
// for: it reads what is left of the body, then sends what it has buffered.
func (s *stallWatch) boundTheRest() {
	in, limit := s.in, s.in.server.StallTimeout
	now := s.begun.Add(time.Since(s.begun)) // half the cost of time.Now
	if in.body.ReadCloser != nil && !in.body.ended.Load() {
		_ = s.controller().SetReadDeadline(now.Add(limit)) // not every writer has a socket
	}
	// Middleware with a writer of its own may still have a long response to send.
	if reflect.TypeOf(in.writer.ResponseWriter).String() != "*http.response" {
		return
	}
	if server, ok := in.original.Context().Value(http.ServerContextKey).(*http.Server); ok && server.WriteTimeout <= 0 {
		_ = s.controller().SetWriteDeadline(now.Add(limit).Add(limit)) // it fails only on a closed socket
	}
}

func (s *stallWatch) controller() *http.ResponseController {
	return http.NewResponseController(s.in.writer.ResponseWriter)
}

func (s *stallWatch) enter(a activity) { s.note(a, 1) }
func (s *stallWatch) leave(a activity) { s.note(a, -1) }

func (s *stallWatch) note(a activity, change int32) {
	if s == nil {
		return
	}
	s.lastProgress.Store(int64(time.Since(s.begun)))
	s.blocked[a].Add(change)
	if s.dormant.Load() && s.dormant.Swap(false) {
		s.arm()
	}
}

// stream lets the handler be quiet for as long as it likes.
func (s *stallWatch) stream() {
	if s != nil && !s.streaming.Swap(true) {
		s.in.release() // a stream would hold its place for as long as its client likes
	}
}

func (s *stallWatch) check() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.watching {
		return
	}
	// These are read before the time, which note writes first, or a call that
	// begins just now would look as if it had been blocked all along.
	var blocked [activities]bool
	for a := range blocked {
		blocked[a] = s.blocked[a].Load() > 0
	}
	limit := s.in.server.StallTimeout
	if left := time.Duration(s.lastProgress.Load()) + limit - time.Since(s.begun); left > 0 {
		s.timer.Reset(left)
		return
	}
	s.timer.Reset(limit)
	// A deadline in the past interrupts a blocked call, where there is a socket.
	past := time.Unix(1, 0)
	switch {
	case blocked[delegating]:
	case blocked[writing]:
		s.cancel(mark.Cancelled)
		_ = s.controller().SetWriteDeadline(past)
		_ = s.controller().SetReadDeadline(past) // a first write waits for the unread body
	case s.streaming.Load():
	case blocked[reading]:
		s.cancel(mark.RequestTimeout)
		_ = s.controller().SetReadDeadline(past)
	default:
		s.cancel(mark.Timeout)
	}
}

// requestBody reports progress, and blames the client for a body that breaks off.
type requestBody struct {
	io.ReadCloser
	in       *inbound
	underWay atomic.Bool
	ended    atomic.Bool // and still underWay, if it broke off
}

func (b *requestBody) Read(p []byte) (int, error) {
	// HTTP/1 closes the body when the response begins. A ReverseProxy may look
	// for the end once more after that, and would drop its response on an error.
	if b.ended.Load() && !b.underWay.Load() {
		return 0, io.EOF
	}
	b.underWay.Store(true)
	b.in.watch.enter(reading)
	b.in.ticket.Pause()
	n, err := b.ReadCloser.Read(p[:min(len(p), progressStep)]) // a chunked body would wait to fill all of p
	b.in.ticket.Resume()
	b.in.watch.leave(reading)
	if err == nil {
		return n, nil
	}
	b.ended.Store(true)
	if err == io.EOF {
		b.underWay.Store(false)
		return n, io.EOF
	}
	code := mark.InvalidArgument
	switch _, tooLarge := errors.AsType[*http.MaxBytesError](err); {
	case tooLarge, errors.Is(err, http.ErrBodyReadAfterClose):
		return n, err
	case errors.Is(err, os.ErrDeadlineExceeded):
		code = mark.RequestTimeout
	case b.in.original.Context().Err() != nil:
		code = mark.Cancelled
	}
	return n, &mark.Mark{Cause: err, Code: code}
}

// Close may read what is left of the body.
func (b *requestBody) Close() error {
	b.in.watch.enter(reading)
	defer b.in.watch.leave(reading)
	b.in.ticket.Pause()
	defer b.in.ticket.Resume()
	return b.ReadCloser.Close()
}
