package staunchgrpc

import (
	"context"
	"io"
	"sync"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/staunch/staunch/internal/mark"
)

type serverStream struct {
	grpc.ServerStream
	ctx     context.Context
	in      *inbound
	started sync.Once
}

func (s *serverStream) Context() context.Context { return s.ctx }

// RecvMsg fails because of the client: it left, or sent what cannot be read.
func (s *serverStream) RecvMsg(message any) error {
	err := s.ServerStream.RecvMsg(message)
	switch code := status.Code(err); {
	case err == nil, err == io.EOF: //nolint:errorlint // a stream ends with io.EOF itself
		return err
	case code == codes.Internal, code == codes.ResourceExhausted:
		return &mark.Mark{Cause: err, Code: mark.InvalidArgument}
	default:
		return &mark.Mark{Cause: err, Code: mark.Cancelled}
	}
}

func (s *serverStream) SendMsg(message any) error {
	s.started.Do(s.in.release)
	alive := s.ctx.Err() == nil
	return explainSend(s.ServerStream.SendMsg(message), alive)
}

func (s *serverStream) SendHeader(header metadata.MD) error {
	s.started.Do(s.in.release)
	alive := s.ctx.Err() == nil
	return explainSend(s.ServerStream.SendHeader(header), alive)
}

// explainSend tells a client who left from a fault in what we tried to send. It
// needs to know whether the call was alive before, since a fault ends it too.
func explainSend(err error, alive bool) error {
	switch code := status.Code(err); {
	case err == nil:
		return nil
	case alive && (code == codes.Internal || code == codes.ResourceExhausted):
		return &mark.Mark{Cause: err, Code: mark.Internal}
	default:
		return &mark.Mark{Cause: err, Code: mark.Cancelled}
	}
}
