package staunchgrpc

import (
	"context"
	"io"
	"sync"
	"sync/atomic"

	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"
	"google.golang.org/protobuf/proto"

	"github.com/staunch/staunch/guard"
	"github.com/staunch/staunch/internal/mark"
)

func (c *client) stream(ctx context.Context, desc *grpc.StreamDesc, conn *grpc.ClientConn, method string, open grpc.Streamer, options ...grpc.CallOption) (grpc.ClientStream, error) {
	ctx, exchange := c.begin(ctx, conn, method)
	s := &clientStream{ctx: ctx, desc: desc, maxReplay: c.guard.Policy().MaxReplayBytes, dial: func(ctx context.Context) (grpc.ClientStream, error) {
		return open(ctx, desc, conn, method, options...)
	}}
	exchange.Stream, exchange.Rewind = true, func() bool { return !s.committed.Load() }
	live, err := guard.Open(ctx, c.guard, exchange, s.open)
	if err != nil {
		return nil, forCaller(ctx, err)
	}
	s.live.Store(live)
	s.committed.Store(desc.ClientStreams) // its messages are not kept
	return s, nil
}

// clientStream starts over, unseen, while nothing has been delivered.
type clientStream struct {
	ctx  context.Context
	desc *grpc.StreamDesc
	dial func(context.Context) (grpc.ClientStream, error)
	live atomic.Pointer[liveStream]

	maxReplay int
	committed atomic.Bool
	request   atomic.Pointer[proto.Message] // the one request, to send again

	// A send that fails wakes RecvMsg, which must wait to learn why.
	sending   sync.Mutex
	sendError error

	// Only RecvMsg uses these.
	delivered bool
	end       error
}

type liveStream struct {
	grpc.ClientStream
	attempt *guard.Attempt
}

// Header returns nil, and leaves the rest to RecvMsg, if the stream ends without one.
func (l *liveStream) Header() (metadata.MD, error) {
	header, err := l.ClientStream.Header()
	if header != nil {
		l.attempt.Answered()
	}
	return header, err
}

func (s *clientStream) open(attempt *guard.Attempt) (*liveStream, error) {
	stream, err := s.dial(attempt)
	if err != nil {
		return nil, explainUnsent(attempt, err)
	}
	if request := s.request.Load(); request != nil {
		// If either fails, RecvMsg tells why.
		_, _ = stream.SendMsg(*request), stream.CloseSend()
	}
	attempt.Unanswered()
	return &liveStream{stream, attempt}, nil
}

func (s *clientStream) SendMsg(message any) error {
	s.sending.Lock()
	defer s.sending.Unlock()
	// First, since an attempt that starts once the request is kept sends it itself.
	live := s.live.Load()
	if request, ok := message.(proto.Message); ok && !s.desc.ClientStreams && proto.Size(request) <= s.maxReplay {
		s.request.Store(new(proto.Clone(request))) // the caller may reuse its own
	}
	err := live.SendMsg(message)
	if err == nil || err == io.EOF { //nolint:errorlint // io.EOF itself says that RecvMsg has the status
		live.attempt.Progress()
		return err
	}
	// grpc-go would not send this message, and has ended the stream.
	s.sendError = forCaller(s.ctx, live.attempt.Fail(explainUnsent(live.attempt, err)))
	return s.sendError
}

func (s *clientStream) failedSend() error {
	s.sending.Lock()
	defer s.sending.Unlock()
	return s.sendError
}

func (s *clientStream) RecvMsg(message any) error {
	for s.end == nil {
		live := s.live.Load()
		if !s.delivered {
			live.attempt.Wait()
			_, _ = live.Header() // it may be all that a quiet host says for a long time
		}
		err := live.RecvMsg(message)
		if err == nil {
			s.deliver(live)
			return nil
		}
		s.end = s.resume(live, err)
	}
	return s.end
}

func (s *clientStream) deliver(live *liveStream) {
	if !s.delivered {
		s.delivered = true
		s.request.Store(nil)
		live.attempt.Commit()
	}
	if live.attempt.Progress(); !s.desc.ServerStreams {
		live.attempt.Close()
		s.end = io.EOF
	}
}

// resume starts the stream over, or returns the error that ends it.
func (s *clientStream) resume(live *liveStream, err error) error {
	if err == io.EOF { //nolint:errorlint // a stream ends with io.EOF itself
		live.attempt.Commit()
		live.attempt.Close()
		return err
	}
	if failed := s.failedSend(); failed != nil {
		return failed
	}
	trailer := live.Trailer()
	err = explain(live.attempt, err, trailer)
	if s.delivered {
		return forCaller(s.ctx, live.attempt.Fail(err))
	}
	if s.desc.ClientStreams && !refused(trailer) {
		// To decline one message says nothing about those before it.
		err = &mark.Mark{Cause: err, Effect: mark.MayHaveApplied}
	}
	if s.request.Load() == nil {
		s.committed.Store(true)
	}
	if live, err = guard.Reopen(live.attempt, err, s.open); err == nil {
		s.live.Store(live)
	}
	return forCaller(s.ctx, err)
}

// commit ends the retries, for a caller who is about to see something that
// belongs to one attempt. So it is in grpc-go.
func (s *clientStream) commit() *liveStream {
	s.committed.Store(true)
	return s.live.Load()
}

func (s *clientStream) Header() (metadata.MD, error) { return s.commit().Header() }
func (s *clientStream) Context() context.Context     { return s.commit().Context() }
func (s *clientStream) Trailer() metadata.MD         { return s.live.Load().Trailer() }
func (s *clientStream) CloseSend() error             { return s.live.Load().CloseSend() }
