package staunchgrpc

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net/http"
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
	"github.com/staunch/staunch/shed"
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
	// Criticality ranks a call for shedding. Default: shed.Critical. A caller's
	// request-criticality can lower that.
	Criticality func(ctx context.Context, method string) shed.Criticality
	// Trusted says whose request-criticality may raise it too. Default: nobody's.
	Trusted func(context.Context) bool
	// Exempt says which methods are never shed. Default: the standard health service's.
	Exempt func(method string) bool
}

type server struct {
	Options
	svc *staunch.Service
	// backstop says that Timeout is the default, which tells nothing of how long
	// a caller will wait.
	backstop bool
}

// ServerOptions makes each call a unit of work of svc: with a request id, load
// shedding, recovery from panics, a status from the catalog, and one log record
// if it fails. Put them before other chained interceptors, so that those are
// covered too. nil selects the default options; negative ones panic.
func ServerOptions(svc *staunch.Service, options *Options) []grpc.ServerOption {
	s := &server{Options: *cmp.Or(options, &Options{}), svc: svc}
	if svc == nil || s.Timeout < Unlimited {
		panic("staunchgrpc: ServerOptions needs a service, and options that are not negative")
	}
	s.backstop = s.Timeout == 0
	s.Domain, s.Timeout = cmp.Or(s.Domain, svc.Name()), cmp.Or(s.Timeout, time.Minute)
	if s.Exempt == nil {
		s.Exempt = isHealth
	}
	return []grpc.ServerOption{grpc.ChainUnaryInterceptor(s.unary), grpc.ChainStreamInterceptor(s.stream)}
}

// inbound is one call, as it passes through a server.
type inbound struct {
	request scope.Request
	stream  bool
	ticket  shed.Ticket
	// patience ends when an answer would no longer be of use.
	patience context.Context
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
	in.patience = scope.With(ctx, &in.request)
	return in.patience, in
}

// release frees a stream's place in the limiter, which it would otherwise hold for
// as long as its client likes.
func (in *inbound) release() { in.ticket.Done(fault.Success) }

func (in *inbound) ids() metadata.MD { return metadata.MD{keyRequestID: {in.request.ID}} }

func (s *server) unary(ctx context.Context, request any, info *grpc.UnaryServerInfo, handler grpc.UnaryHandler) (response any, err error) {
	ctx, in := receive(ctx, false)
	if s.Timeout != Unlimited && (in.request.Deadline.IsZero() || time.Until(in.request.Deadline) > s.Timeout) {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, s.Timeout)
		defer cancel()
		if !s.backstop {
			in.patience = ctx
		}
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
		if info.IsClientStream {
			in.release()
		}
		wrapped := &serverStream{ServerStream: stream, ctx: ctx, in: in}
		if endless(info.FullMethod) {
			return s.untilDrain(wrapped, func(stream grpc.ServerStream) error { return handler(service, stream) })
		}
		return handler(service, wrapped)
	})
	if err == nil {
		stream.SetTrailer(in.ids())
	}
	return err
}

// run returns nil, or a status that is fit to send.
func (s *server) run(ctx context.Context, in *inbound, method string, handle func(context.Context) error) error {
	err := s.svc.Boundary().Do(ctx, method, func(ctx context.Context) error { return s.admit(ctx, in, method, handle) })
	if err == nil {
		return nil
	}
	catalog := s.svc.Errors()
	// The unit was the whole call, so its word that it did nothing is ours.
	view := publicView{Verdict: catalog.Classify(ctx, fault.FirstCall(err)), domain: s.Domain, requestID: in.request.ID}
	if in.request.RetriesSpent.Load() && (view.Transient || view.Status >= http.StatusInternalServerError) {
		view.RetriesSpent = true
	}
	_ = grpc.SetTrailer(ctx, trailerOf(&view.Verdict, in.request.ID)) // the client may have gone
	if abort := decidingAbort(err, &view.Verdict); abort != nil {
		return status.ErrorProto(fit(abort.status))
	}
	languages := strings.Join(metadata.ValueFromIncomingContext(ctx, keyLanguage), ",")
	view.localized, view.language = catalog.Localize(view.Verdict, languages)
	view.Fields = catalog.LocalizeFields(view.Fields, languages)
	st := view.status()
	if view.Kind == fault.Canceled && errors.Is(scope.Ended(ctx), context.DeadlineExceeded) {
		st.Code = int32(codes.DeadlineExceeded) // as the caller's own timer is about to say
	}
	return status.ErrorProto(st)
}

// admit runs handle, if the limiter has room for it.
func (s *server) admit(ctx context.Context, in *inbound, method string, handle func(context.Context) error) (err error) {
	var own shed.Criticality
	if s.Criticality != nil {
		own = s.Criticality(ctx, method)
	}
	asked := first(metadata.ValueFromIncomingContext(ctx, keyCriticality))
	in.request.Criticality = scope.AcceptCriticality(int8(own), asked, func() bool { return s.Trusted != nil && s.Trusted(ctx) })
	if s.Exempt(method) {
		return s.interpret(ctx, handle(ctx))
	}
	if in.ticket, err = s.svc.Limiter().Admit(in.patience, method); err != nil {
		return err
	}
	class := fault.Bug // unless handle returns
	defer func() { in.ticket.Done(class) }()
	err = s.interpret(ctx, handle(ctx))
	class = s.svc.Errors().Classify(ctx, err).Class
	return err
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
	case code == codes.Canceled:
		return err // our caller is still waiting, so the classifier calls it a bug
	default:
		// The text alone, for the log: the classifier would read the details.
		return &mark.Mark{Cause: errors.New(err.Error()), Kind: uint8(code)}
	}
}
