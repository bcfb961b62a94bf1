package staunchgrpc

import (
	"context"
	"io"
	"sync/atomic"

	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"
	"google.golang.org/protobuf/proto"

	"github.com/staunch/staunch/guard"
	"github.com/staunch/staunch/internal/mark"
)

func (c *client) stream(ctx context.Context, desc *grpc.StreamDesc, conn *grpc.ClientConn, method string, open grpc.Streamer, options ...grpc.CallOption) (grpc.ClientStream, error) {
	ctx, exchange := c.begin(ctx, conn, method)
	s := &clientStream{ctx: ctx, desc: desc, dial: func(ctx context.Context) (grpc.ClientStream, error) {
		return open(ctx, desc, conn, method, options...)
	}}
	exchange.Stream, exchange.Rewind = true, func() bool { return !s.committed.Load() }
	live, err := guard.Open(ctx, c.guard, exchange, s.open)
	if err != nil {
		return nil, forCaller(ctx, err)
	}
	s.live.Store(live)
	// Its messages are not kept, so it cannot be sent again.
	s.committed.Store(desc.ClientStreams)
	return s, nil
}

// clientStream starts over, unseen, while nothing has been delivered.
type clientStream struct {
	ctx  context.Context
	desc *grpc.StreamDesc
	dial func(context.Context) (grpc.ClientStream, error)
	live atomic.Pointer[liveStream]

	committed atomic.Bool
	request   atomic.Pointer[proto.Message] // the one request, to send again

	// Only RecvMsg uses these.
	delivered bool
	end       error
}

type liveStream struct {
	grpc.ClientStream
	attempt *guard.Attempt
}

func (s *clientStream) open(attempt *guard.Attempt) (*liveStream, error) {
	stream, err := s.dial(attempt)
	if err != nil {
		return nil, explain(attempt, err, nil, false)
	}
	if request := s.request.Load(); request != nil {
		// If either fails, RecvMsg tells why.
		_, _ = stream.SendMsg(*request), stream.CloseSend()
	}
	attempt.Stream()
	attempt.Hold()
	return &liveStream{stream, attempt}, nil
}

func (s *clientStream) SendMsg(message any) error {
	if !s.desc.ClientStreams {
		// A copy, since the caller may reuse its own.
		if request, ok := message.(proto.Message); ok {
			s.request.Store(new(proto.Clone(request)))
		} else {
			s.committed.Store(true)
		}
	}
	live := s.live.Load()
	err := live.SendMsg(message)
	if err == nil || err == io.EOF { //nolint:errorlint // io.EOF itself says that RecvMsg has the status
		live.attempt.Progress()
		return err
	}
	s.committed.Store(true)
	live.attempt.Close()
	return forCaller(s.ctx, &mark.Mark{Cause: explain(s.ctx, err, nil, true), Effect: mark.MayHaveApplied})
}

func (s *clientStream) RecvMsg(message any) error {
	for s.end == nil {
		live := s.live.Load()
		err := live.RecvMsg(message)
		switch {
		case err == nil:
			s.delivered = true
			if live.attempt.Progress(); !s.desc.ServerStreams {
				live.attempt.Close()
			}
			return nil
		case err == io.EOF: //nolint:errorlint // a stream ends with io.EOF itself
			live.attempt.Close()
			s.end = io.EOF
		case s.delivered:
			s.end = forCaller(s.ctx, live.attempt.Fail(explain(live.attempt, err, live.Trailer(), true)))
		default:
			live, err = guard.Reopen(live.attempt, explain(live.attempt, err, live.Trailer(), true), s.open)
			if s.end = forCaller(s.ctx, err); err == nil {
				s.live.Store(live)
			}
		}
	}
	return s.end
}

func (s *clientStream) Header() (metadata.MD, error) {
	header, err := s.live.Load().Header()
	if header != nil {
		s.committed.Store(true) // another attempt would have other headers
	}
	return header, err
}

func (s *clientStream) Trailer() metadata.MD     { return s.live.Load().Trailer() }
func (s *clientStream) CloseSend() error         { return s.live.Load().CloseSend() }
func (s *clientStream) Context() context.Context { return s.live.Load().Context() }
