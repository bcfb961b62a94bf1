package staunchgrpc

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/peer"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/descriptorpb"

	"github.com/staunch/staunch/fault"
	"github.com/staunch/staunch/guard"
	"github.com/staunch/staunch/internal/mark"
	"github.com/staunch/staunch/internal/scope"
	"github.com/staunch/staunch/redact"
)

// DialOptions sends every call of a connection through g, and turns grpc-go's
// configured retries off so that they cannot multiply g's.
//
// A call is repeated only if its method has the proto option idempotency_level
// or is among the policy's IdempotentMethods, it has an idempotency-key and the
// policy has HonoursKeys, or it provably was not applied. Its error holds a
// [*fault.AnswerError] if the server answered, and works with status.Code.
func DialOptions(g *guard.Guard) []grpc.DialOption {
	if g == nil {
		panic("staunchgrpc: DialOptions needs a guard")
	}
	c := &client{guard: g}
	return []grpc.DialOption{grpc.WithChainUnaryInterceptor(c.unary), grpc.WithChainStreamInterceptor(c.stream), grpc.WithDisableRetry()}
}

type client struct {
	guard  *guard.Guard
	levels sync.Map // of the methods that have a descriptor, so it is bounded
}

func (c *client) begin(ctx context.Context, conn *grpc.ClientConn, method string) (context.Context, guard.Exchange) {
	given, _ := metadata.FromOutgoingContext(ctx)
	return propagate(ctx, given), guard.Exchange{
		Host: conn.Target(), Method: method,
		Idempotent: c.level(method) != descriptorpb.MethodOptions_IDEMPOTENCY_UNKNOWN,
		Keyed:      strings.Trim(first(given[keyIdempotency]), `" `) != "",
	}
}

func (c *client) level(method string) descriptorpb.MethodOptions_IdempotencyLevel {
	if level, ok := c.levels.Load(method); ok {
		return level.(descriptorpb.MethodOptions_IdempotencyLevel)
	}
	name := protoreflect.FullName(strings.ReplaceAll(strings.TrimPrefix(method, "/"), "/", "."))
	found, _ := protoregistry.GlobalFiles.FindDescriptorByName(name) // without one, nothing is declared
	descriptor, ok := found.(protoreflect.MethodDescriptor)
	if !ok {
		return descriptorpb.MethodOptions_IDEMPOTENCY_UNKNOWN
	}
	options, _ := descriptor.Options().(*descriptorpb.MethodOptions)
	c.levels.Store(method, options.GetIdempotencyLevel())
	return options.GetIdempotencyLevel()
}

func (c *client) unary(ctx context.Context, method string, request, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption) error {
	ctx, exchange := c.begin(ctx, conn, method)
	_, err := guard.Send(ctx, c.guard, exchange, func(ctx context.Context) (struct{}, error) {
		var seen struct {
			trailer metadata.MD
			peer    peer.Peer // grpc-go sets it only if a stream was opened
		}
		err := invoke(ctx, method, request, reply, conn, append(slices.Clip(options), grpc.Trailer(&seen.trailer), grpc.Peer(&seen.peer))...)
		return struct{}{}, explain(ctx, err, seen.trailer, seen.peer.Addr != nil)
	})
	return forCaller(ctx, err)
}

// attemptError is a status, with what it means.
type attemptError struct {
	mark.Mark
	status *status.Status
	text   string
}

func (e *attemptError) Error() string { return e.text }

// explain turns the error of one attempt into one that the classifier knows.
func explain(ctx context.Context, err error, trailer metadata.MD, sent bool) error {
	st, ok := status.FromError(err)
	if err == nil || !ok {
		return err // the latter is another interceptor's own
	}
	e := &attemptError{status: st, text: err.Error()}
	code, ended := st.Code(), scope.Ended(ctx)
	switch {
	case ended != nil && (code == codes.Canceled || code == codes.DeadlineExceeded):
		e.Cause = ended
	case !sent && code == codes.Unavailable:
		e.Cause, e.Code = errors.New(st.Message()), mark.NetworkFailure
	default:
		e.Cause = readAnswer(st, trailer)
		e.text = e.Cause.Error()
	}
	if !sent {
		e.Effect = mark.CallNotApplied
	}
	return e
}

// callError is the error of a whole call, as its caller gets it.
type callError struct {
	error
	status *status.Status
}

func (e *callError) Unwrap() error { return e.error }

// GRPCStatus serves status.Code and status.FromError.
func (e *callError) GRPCStatus() *status.Status { return e.status }

func forCaller(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	code := codes.Unknown
	last, attempted := errors.AsType[*attemptError](err)
	switch ended := scope.Ended(ctx); {
	case ended != nil && errors.Is(err, ended):
		code = status.FromContextError(ended).Code()
	case attempted:
		return &callError{err, last.status}
	case errors.Is(err, context.DeadlineExceeded):
		code = codes.DeadlineExceeded
	case builtinErrors.Classify(ctx, err).Rejection:
		code = codes.Unavailable
	}
	return &callError{err, status.New(code, redact.Text(err.Error()))}
}

var builtinErrors *fault.Catalog
