package staunchgrpc

import (
	"context"
	"strings"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"

	"github.com/staunch/staunch/internal/protect"
)

var errDraining = Abort(codes.Unavailable, "The server is shutting down.")

func isHealth(method string) bool { return strings.HasPrefix(method, "/grpc.health.v1.Health/") }

// endless reports whether a stream is one of grpc-go's own, whose handlers know
// nothing of a drain and would hold it up for as long as their clients stay.
func endless(method string) bool {
	return isHealth(method) || strings.HasPrefix(method, "/grpc.reflection.")
}

// untilDrain runs handle with a stream that ends when the service begins to stop.
func (s *server) untilDrain(stream grpc.ServerStream, handle func(grpc.ServerStream) error) error {
	ctx, cancel := context.WithCancelCause(stream.Context())
	defer cancel(nil)
	go func() {
		select {
		case <-s.svc.Draining():
			cancel(errDraining)
		case <-ctx.Done():
		}
	}()
	err := handle(&interruptibleStream{stream, ctx})
	if err != nil && context.Cause(ctx) == errDraining { //nolint:errorlint // Cause returns the very error
		return errDraining
	}
	return err
}

// interruptibleStream stops waiting for a message when ctx ends. grpc-go's own
// wait ends only with the call, once the handler has returned.
type interruptibleStream struct {
	grpc.ServerStream
	ctx context.Context
}

func (s *interruptibleStream) Context() context.Context { return s.ctx }

func (s *interruptibleStream) RecvMsg(message any) error {
	if err := s.ctx.Err(); err != nil {
		return err // an earlier wait may still be running
	}
	received := make(chan error, 1)
	go protect.Call(func() error { return s.ServerStream.RecvMsg(message) }, func(err error) { received <- err })
	select {
	case err := <-received:
		return err
	case <-s.ctx.Done():
		return s.ctx.Err()
	}
}
