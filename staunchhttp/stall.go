package staunchhttp

import (
	"context"
	"errors"
	"io"
	"net/http"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/staunch/staunch/internal/mark"
)

type direction int

const (
	reading direction = iota
	writing
)

// stallWatch ends a request that makes no progress. A fixed deadline would cut
// the long uploads and downloads that do. A nil *stallWatch watches nothing.
type stallWatch struct {
	in     *inbound
	begun  time.Time
	cancel context.CancelCauseFunc

	lastProgress atomic.Int64
	blocked      [2]atomic.Int32 // by direction
	streaming    atomic.Bool

	mu    sync.Mutex
	timer *time.Timer // nil when not watching
}

func (s *stallWatch) start(ctx context.Context, in *inbound) context.Context {
	s.in, s.begun = in, time.Now()
	if in.server.StallTimeout == Unlimited {
		return ctx
	}
	ctx, s.cancel = context.WithCancelCause(ctx)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.timer = time.AfterFunc(in.server.StallTimeout, s.check)
	return ctx
}

func (s *stallWatch) stop() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.timer == nil {
		return
	}
	s.timer.Stop()
	s.timer = nil
	s.cancel(nil)
	if in := s.in; in.body.ReadCloser != nil && !in.body.ended.Load() && in.writer.hijacked.Load() == nil {
		// net/http now reads what is left of the body, and would wait forever.
		_ = s.controller().SetReadDeadline(time.Now().Add(in.server.StallTimeout)) // not every writer has a socket
	}
}

func (s *stallWatch) controller() *http.ResponseController {
	return http.NewResponseController(s.in.writer.ResponseWriter)
}

func (s *stallWatch) enter(d direction) { s.note(d, 1) }
func (s *stallWatch) leave(d direction) { s.note(d, -1) }

func (s *stallWatch) note(d direction, change int32) {
	if s != nil {
		s.lastProgress.Store(int64(time.Since(s.begun)))
		s.blocked[d].Add(change)
	}
}

// stream lets the handler be quiet for as long as it likes.
func (s *stallWatch) stream() {
	if s != nil {
		s.streaming.Store(true)
	}
}

func (s *stallWatch) check() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.timer == nil {
		return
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
	case s.blocked[writing].Load() > 0:
		s.cancel(mark.Cancelled)
		_ = s.controller().SetWriteDeadline(past)
		_ = s.controller().SetReadDeadline(past) // a first write waits for the unread body
	case s.streaming.Load():
	case s.blocked[reading].Load() > 0:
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
	ended    atomic.Bool
}

func (b *requestBody) Read(p []byte) (int, error) {
	b.underWay.Store(true)
	b.in.watch.enter(reading)
	n, err := b.ReadCloser.Read(p)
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
	return b.ReadCloser.Close()
}
