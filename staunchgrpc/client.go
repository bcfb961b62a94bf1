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
	methods sync.Map // the idempotency level of each
	known   atomic.Int64
}

// maxMethods bounds what is remembered, since a proxy's callers choose the names.
const maxMethods = 10_000

func (c *client) begin(ctx context.Context, conn *grpc.ClientConn, method string) (context.Context, guard.Exchange) {
	given, _ := metadata.FromOutgoingContext(ctx)
	level := c.level(method)
	return propagate(ctx, given), guard.Exchange{
		Host: conn.Target(), Method: method,
		Idempotent: level != descriptorpb.MethodOptions_IDEMPOTENCY_UNKNOWN,
		Safe:       level == descriptorpb.MethodOptions_NO_SIDE_EFFECTS,
		Keyed:      strings.Trim(first(given[keyIdempotency]), `" `) != "",
	}
}

func (c *client) level(method string) descriptorpb.MethodOptions_IdempotencyLevel {
	if declared, ok := c.methods.Load(method); ok {
		return declared.(descriptorpb.MethodOptions_IdempotencyLevel)
	}
	declared := declaredLevel(method)
	if c.known.Add(1) <= maxMethods {
		c.methods.Store(method, declared)
	}
	return declared
}

func declaredLevel(method string) descriptorpb.MethodOptions_IdempotencyLevel {
	name := protoreflect.FullName(strings.ReplaceAll(strings.TrimPrefix(method, "/"), "/", "."))
	found, _ := protoregistry.GlobalFiles.FindDescriptorByName(name) // without one, nothing is declared
	descriptor, ok := found.(protoreflect.MethodDescriptor)
	if !ok {
		return descriptorpb.MethodOptions_IDEMPOTENCY_UNKNOWN
	}
	options, _ := descriptor.Options().(*descriptorpb.MethodOptions)
	return options.GetIdempotencyLevel()
}

func (c *client) unary(ctx context.Context, method string, request, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption) error {
	ctx, exchange := c.begin(ctx, conn, method)
	exchange.Safe = exchange.Safe && c.guard.Hedges() && canRace(request, reply, options)
	// An attempt that may race has a reply of its own, made from a blank that nobody writes.
	var blank protoreflect.Message
	if exchange.Safe {
		request = proto.Clone(request.(proto.Message)) // a loser may read it after we return
		blank = reply.(proto.Message).ProtoReflect().New()
	}
	answer, err := guard.Send(ctx, c.guard, exchange, func(ctx context.Context) (any, error) {
		into := reply
		if blank != nil {
			into = blank.New().Interface()
		}
		w := &witness{trailer: noStream}
		switch err := invoke(ctx, method, request, into, conn, append(slices.Clip(options), grpc.Trailer(&w.trailer), grpc.OnFinish(w.finish))...); {
		case err == nil:
			return into, nil
		case w.unsent(), status.Code(err) == codes.Internal && unencodable(request):
			return nil, explainUnsent(ctx, err)
		default:
			return nil, explain(ctx, err, w.trailer)
		}
	})
	if err == nil && blank != nil {
		proto.Reset(reply.(proto.Message))
		proto.Merge(reply.(proto.Message), answer.(proto.Message))
	}
	return forCaller(ctx, err)
}

// canRace reports whether two attempts at once would share nothing that they write.
func canRace(request, reply any, options []grpc.CallOption) bool {
	_, protoRequest := request.(proto.Message)
	_, protoReply := reply.(proto.Message)
	return protoRequest && protoReply && !slices.ContainsFunc(options, func(option grpc.CallOption) bool {
		switch option.(type) {
		case grpc.HeaderCallOption, grpc.TrailerCallOption, grpc.PeerCallOption, grpc.OnFinishCallOption:
			return true
		}
		return false
	})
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
