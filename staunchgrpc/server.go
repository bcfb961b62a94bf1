package staunchgrpc

import (
	"cmp"
	"context"
	"errors"
	"io"
	"log/slog"
	"strings"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/staunch/staunch"
	"github.com/staunch/staunch/fault"
	"github.com/staunch/staunch/internal/mark"
	"github.com/staunch/staunch/internal/scope"
)

// Unlimited lifts a limit of [Options].
const Unlimited = -1

// Options adjusts [ServerOptions].
type Options struct {
	// Domain is that of each ErrorInfo. Default: the service's name.
	Domain string
	// Timeout is a deadline for unary calls, which a caller's can only shorten.
	// Streams have only their caller's. Default: 1 minute. May be Unlimited.
	Timeout time.Duration
	// TrustStatuses treats a bare status from a handler as an [Abort]. Set it
	// only if every client in the process has [DialOptions], since a status from
	// any other looks the same. Without it, a bare status keeps only its code.
	TrustStatuses bool
}

type server struct {
	Options
	svc *staunch.Service
}

// ServerOptions makes each call a unit of work of svc: with a request id,
// recovery from panics, a status from the catalog, and one log record if it
// fails. Put them before other chained interceptors, so that those are covered
// too. nil selects the default options; negative ones panic.
func ServerOptions(svc *staunch.Service, options *Options) []grpc.ServerOption {
	s := &server{Options: *cmp.Or(options, &Options{}), svc: svc}
	if svc == nil || s.Timeout < Unlimited {
		panic("staunchgrpc: ServerOptions needs a service, and options that are not negative")
	}
	s.Domain, s.Timeout = cmp.Or(s.Domain, svc.Name()), cmp.Or(s.Timeout, time.Minute)
	return []grpc.ServerOption{grpc.ChainUnaryInterceptor(s.unary), grpc.ChainStreamInterceptor(s.stream)}
}

// inbound is one call, as it passes through a server.
type inbound struct {
	request scope.Request
	stream  bool
}

func (*inbound) Describe() []slog.Attr { return nil } // the operation is the method
func (in *inbound) Incomparable() bool { return in.stream }
func (*inbound) Abort(any) bool        { return false }

func receive(ctx context.Context, stream bool) (context.Context, *inbound) {
	in := &inbound{stream: stream}
	in.request.Transport = in
	in.request.ID = scope.AcceptID(first(metadata.ValueFromIncomingContext(ctx, keyRequestID)))
	if parents := metadata.ValueFromIncomingContext(ctx, keyTraceparent); parents != nil {
		in.request.Trace = scope.ParseTrace(parents, metadata.ValueFromIncomingContext(ctx, keyTracestate))
	}
	in.request.Deadline, _ = ctx.Deadline()
	return scope.With(ctx, &in.request), in
}

func (in *inbound) ids() metadata.MD { return metadata.MD{keyRequestID: {in.request.ID}} }

func (s *server) unary(ctx context.Context, request any, info *grpc.UnaryServerInfo, handler grpc.UnaryHandler) (response any, err error) {
	ctx, in := receive(ctx, false)
	if s.Timeout != Unlimited && (in.request.Deadline.IsZero() || time.Until(in.request.Deadline) > s.Timeout) {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, s.Timeout)
		defer cancel()
	}
	err = s.run(ctx, in, info.FullMethod, func(ctx context.Context) (err error) {
		response, err = handler(ctx, request)
		return err
	})
	if err != nil {
		return nil, err
	}
	// Not sooner: headers before an error keep grpc-go's clients from retrying.
	_ = grpc.SetHeader(ctx, in.ids()) // the handler may have sent them
	return response, nil
}

func (s *server) stream(service any, stream grpc.ServerStream, info *grpc.StreamServerInfo, handler grpc.StreamHandler) error {
	ctx, in := receive(stream.Context(), true)
	err := s.run(ctx, in, info.FullMethod, func(ctx context.Context) error {
		return handler(service, &serverStream{ServerStream: stream, ctx: ctx})
	})
	if err == nil {
		stream.SetTrailer(in.ids())
	}
	return err
}

// run returns nil, or a status that is fit to send.
func (s *server) run(ctx context.Context, in *inbound, method string, handle func(context.Context) error) error {
	err := s.svc.Boundary().Do(ctx, method, func(ctx context.Context) error { return s.interpret(ctx, handle(ctx)) })
	if err == nil {
		return nil
	}
	catalog := s.svc.Errors()
	// The unit was the whole call, so its word that it did nothing is ours.
	view := publicView{Verdict: catalog.Classify(ctx, fault.FirstCall(err)), domain: s.Domain, requestID: in.request.ID}
	_ = grpc.SetTrailer(ctx, trailerOf(&view.Verdict, in.request.ID)) // the client may have gone
	if abort := decidingAbort(err, &view.Verdict); abort != nil {
		return status.ErrorProto(fit(abort.status))
	}
	view.localized, view.language = catalog.Localize(view.Verdict, strings.Join(metadata.ValueFromIncomingContext(ctx, keyLanguage), ","))
	st := view.status()
	if view.Kind == fault.Canceled && errors.Is(scope.Ended(ctx), context.DeadlineExceeded) {
		st.Code = int32(codes.DeadlineExceeded) // as the caller's own timer is about to say
	}
	return status.ErrorProto(st)
}

// interpret says what a bare status means. One that is wrapped is left to the
// classifier, for which it is a dependency's answer.
func (s *server) interpret(ctx context.Context, err error) error {
	st, bare := foreignStatus(err)
	switch code := st.Code(); {
	case !bare, code == codes.OK, code > codes.Unauthenticated:
		return err
	case scope.Ended(ctx) != nil && aboutContext(code):
		return err
	case s.svc.Errors().Classify(ctx, err).Code != builtinErrors.Classify(ctx, err).Code:
		return err // a rule of the catalog knows it
	case s.TrustStatuses:
		return deliberate(st.Proto())
	default:
		// The text alone, for the log: the classifier would read the details.
		return &mark.Mark{Cause: errors.New(err.Error()), Kind: uint8(code)}
	}
}

type serverStream struct {
	grpc.ServerStream
	ctx context.Context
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
	alive := s.ctx.Err() == nil
	return explainSend(s.ServerStream.SendMsg(message), alive)
}

func (s *serverStream) SendHeader(header metadata.MD) error {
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
