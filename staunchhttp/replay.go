package staunchhttp

import (
	"context"
	"errors"
	"io"
	"net/http"
	"reflect"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/staunch/staunch/guard"
)

// replay gives each attempt the same request body.
//
// A body with no GetBody is copied as it is sent, not before, since its writer
// may be waiting for the response. A retry reads the copy, then the rest. If an
// attempt ends during a read, there is no retry: only closing the body can end
// that read, and net/http waits for it.
type replay struct {
	source  io.ReadCloser
	getBody func() (io.ReadCloser, error)
	limit   int
	stream  bool
	failed  atomic.Bool // reading our own body failed

	mu        sync.Mutex
	copied    []byte
	end       error // what source returned after copied
	lost      bool  // the copy is no longer the whole beginning
	busy      bool  // a read of source is in flight
	current   *attemptBody
	handedOut bool // source is net/http's to close
	finished  bool
	closed    bool
}

func newReplay(req *http.Request, limit int, stream bool) *replay {
	if req.ContentLength > int64(limit) {
		limit = 0
	}
	return &replay{source: req.Body, getBody: req.GetBody, limit: limit, stream: stream}
}

func (r *replay) broken() bool { return r.failed.Load() }

// inMemory is the type that http.NewRequest gives to bytes and strings. net/http
// saves a packet on such a body, unless it is wrapped.
var inMemory = reflect.TypeOf(io.NopCloser(new(strings.Reader)))

func (r *replay) open(attempt *guard.Attempt) (io.ReadCloser, error) {
	if r.getBody != nil {
		body, err := r.source, error(nil)
		if r.handedOut {
			body, err = r.getBody()
		}
		r.handedOut = true
		if err != nil || !r.stream && reflect.TypeOf(body) == inMemory {
			return body, err
		}
		return &watchedBody{body, r, attempt}, nil
	}
	body := &attemptBody{replay: r}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.current = body
	context.AfterFunc(attempt, func() { _ = body.Close() })
	return &watchedBody{body, r, attempt}, nil
}

// rewind cuts off the last attempt, if the body can be sent again.
func (r *replay) rewind() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.lost || r.closed || r.busy {
		return false
	}
	r.current = nil
	return true
}

// finish says that there will be no more attempts.
func (r *replay) finish() {
	r.closeIf(func() bool {
		r.finished = true
		return !r.handedOut && (r.current == nil || r.current.over)
	})
}

// closeIf closes source, once, if a test under the lock says so.
func (r *replay) closeIf(test func() bool) {
	r.mu.Lock()
	closing := test() && !r.closed
	r.closed = r.closed || closing
	r.mu.Unlock()
	if closing {
		r.source.Close()
	}
}

// attemptBody is one attempt's view of a body that can be read only once.
type attemptBody struct {
	*replay
	offset int
	over   bool
}

var errAttemptOver = errors.New("the attempt that was sending this body is over")

func (b *attemptBody) Read(p []byte) (int, error) {
	if n, ok, err := b.readCopy(p); ok {
		return n, err
	}
	n, err := b.source.Read(p)

	b.mu.Lock()
	defer b.mu.Unlock()
	b.busy, b.end = false, err
	if b.over {
		return 0, errAttemptOver // not the body's failure: we closed it
	}
	if len(b.copied)+n > b.limit {
		b.lost, b.copied, b.offset = true, nil, 0
	}
	if !b.lost {
		b.copied = append(b.copied, p[:n]...)
		b.offset += n
	}
	return n, err
}

// readCopy reads what is known already, or else announces a read of source.
func (b *attemptBody) readCopy(p []byte) (n int, ok bool, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch {
	case b.current != b || b.over:
		return 0, true, errAttemptOver
	case b.offset < len(b.copied):
		n = copy(p, b.copied[b.offset:])
		b.offset += n
		return n, true, nil
	case b.end != nil:
		return 0, true, b.end
	}
	b.busy = true
	return 0, false, nil
}

func (b *attemptBody) Close() error {
	b.closeIf(func() bool {
		b.over = true
		return b.current == b && (b.finished || b.busy)
	})
	return nil
}

// watchedBody reports an upload's progress, and a failure of the body itself.
type watchedBody struct {
	io.ReadCloser
	replay  *replay
	attempt *guard.Attempt
}

func (b *watchedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	b.attempt.Progress()
	if err != nil && err != io.EOF && !errors.Is(err, errAttemptOver) && b.attempt.Err() == nil {
		b.replay.failed.Store(true)
	}
	return n, err
}
