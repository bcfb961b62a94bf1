package staunchgrpc

import (
	"context"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/descriptorpb"

	"github.com/staunch/staunch/guard"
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
	guard   *guard.Guard
	methods sync.Map // whether each is declared idempotent
	known   atomic.Int64
}

// maxMethods bounds what is remembered, since a proxy's callers choose the names.
const maxMethods = 10_000

func (c *client) begin(ctx context.Context, conn *grpc.ClientConn, method string) (context.Context, guard.Exchange) {
	given, _ := metadata.FromOutgoingContext(ctx)
	return propagate(ctx, given), guard.Exchange{
		Host: conn.Target(), Method: method,
		Idempotent: c.idempotent(method),
		Keyed:      strings.Trim(first(given[keyIdempotency]), `" `) != "",
	}
}

func (c *client) idempotent(method string) bool {
	if declared, ok := c.methods.Load(method); ok {
		return declared.(bool)
	}
	declared := declaredIdempotent(method)
	if c.known.Add(1) <= maxMethods {
		c.methods.Store(method, declared)
	}
	return declared
}

func declaredIdempotent(method string) bool {
	name := protoreflect.FullName(strings.ReplaceAll(strings.TrimPrefix(method, "/"), "/", "."))
	found, _ := protoregistry.GlobalFiles.FindDescriptorByName(name) // without one, nothing is declared
	descriptor, ok := found.(protoreflect.MethodDescriptor)
	if !ok {
		return false
	}
	options, _ := descriptor.Options().(*descriptorpb.MethodOptions)
	return options.GetIdempotencyLevel() != descriptorpb.MethodOptions_IDEMPOTENCY_UNKNOWN
}

func (c *client) unary(ctx context.Context, method string, request, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption) error {
	ctx, exchange := c.begin(ctx, conn, method)
	_, err := guard.Send(ctx, c.guard, exchange, func(ctx context.Context) (none struct{}, err error) {
		w := &witness{trailer: noStream}
		err = invoke(ctx, method, request, reply, conn, append(slices.Clip(options), grpc.Trailer(&w.trailer), grpc.OnFinish(w.finish))...)
		switch {
		case err == nil:
			return none, nil
		case w.unsent(), status.Code(err) == codes.Internal && unencodable(request):
			return none, explainUnsent(ctx, err)
		default:
			return none, explain(ctx, err, w.trailer)
		}
	})
	return forCaller(ctx, err)
}

// witness learns, through call options, how far an attempt got.
type witness struct {
	trailer  metadata.MD // grpc-go replaces it only if a stream was opened
	finished bool        // stays false if another interceptor dropped the options
}

// noStream cannot have come over the wire, where a key is never empty.
var noStream = metadata.MD{"": {}}

func (w *witness) finish(error) { w.finished = true }
func (w *witness) unsent() bool { return w.finished && w.trailer[""] != nil }

// unencodable tells our own bad request from a server's failure, which grpc-go
// reports in the same words.
func unencodable(request any) bool {
	message, ok := request.(proto.Message)
	if !ok {
		return false
	}
	_, err := proto.Marshal(message)
	return err != nil
}
