package staunchgrpc_test

import (
	"context"
	"errors"
	"io"
	"net"
	"reflect"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/descriptorpb"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"github.com/staunch/staunch"
	"github.com/staunch/staunch/fault"
	"github.com/staunch/staunch/guard"
	"github.com/staunch/staunch/internal/testkit"
	"github.com/staunch/staunch/staunchgrpc"
)

func TestMain(m *testing.M) { testkit.Main(m) }

const (
	ms     = time.Millisecond
	secret = "hunter2-s3cret"
)

type text = wrapperspb.StringValue

// detailedError makes public whatever a test gives it.
type detailedError struct{ fault.Detail }

func (*detailedError) Error() string { return "internal text of the funds error" }

var (
	errNoOrder = errors.New("no row in orders_v2")
	errBusy    = errors.New("row locked")
	errRetired = status.Error(codes.NotFound, "internal text of a status sentinel")
	errDown    = status.Error(codes.Unavailable, "down")

	catalog = must(fault.NewCatalog(fault.Config{
		Rules: []fault.Rule{
			fault.Is(errNoOrder, fault.Entry{Code: "order_not_found", Kind: fault.NotFound, Message: "No such order."}),
			fault.Is(errBusy, fault.Entry{Code: "order_busy", Kind: fault.FailedPrecondition, Transient: true}),
			fault.Is(errRetired, fault.Entry{Code: "retired", Kind: fault.FailedPrecondition, Message: "Retired."}),
			fault.As(fault.Entry{Code: "insufficient_funds", Kind: fault.FailedPrecondition, Message: "Not enough funds."},
				func(e *detailedError) fault.Detail { return e.Detail }),
		},
		Translations: map[string]map[string]string{"uk": {"order_not_found": "Такого замовлення немає."}},
	}))

	plaintext = grpc.WithTransportCredentials(insecure.NewCredentials())
	once      = guard.Policy{MaxAttempts: 1}
)

// The methods of test.Shop. Get, Put and Watch declare an idempotency_level.
const (
	get, put, pay = "/test.Shop/Get", "/test.Shop/Put", "/test.Shop/Pay"
	watch, export = "/test.Shop/Watch", "/test.Shop/Export"
	upload, chat  = "/test.Shop/Upload", "/test.Shop/Chat"
)

func init() {
	method := func(name string, level descriptorpb.MethodOptions_IdempotencyLevel) *descriptorpb.MethodDescriptorProto {
		const message = ".google.protobuf.StringValue"
		return &descriptorpb.MethodDescriptorProto{
			Name: &name, InputType: new(message), OutputType: new(message), Options: &descriptorpb.MethodOptions{IdempotencyLevel: &level},
		}
	}
	file := must(protodesc.NewFile(&descriptorpb.FileDescriptorProto{
		Name: new("test/shop.proto"), Package: new("test"), Dependency: []string{"google/protobuf/wrappers.proto"},
		Service: []*descriptorpb.ServiceDescriptorProto{{Name: new("Shop"), Method: []*descriptorpb.MethodDescriptorProto{
			method("Get", descriptorpb.MethodOptions_NO_SIDE_EFFECTS), method("Put", descriptorpb.MethodOptions_IDEMPOTENT),
			method("Watch", descriptorpb.MethodOptions_NO_SIDE_EFFECTS), method("Chat", descriptorpb.MethodOptions_IDEMPOTENT),
			method("Pay", descriptorpb.MethodOptions_IDEMPOTENCY_UNKNOWN),
		}}},
	}, protoregistry.GlobalFiles))
	if err := protoregistry.GlobalFiles.RegisterFile(file); err != nil {
		panic(err)
	}
}

var shapes = map[string]*grpc.StreamDesc{
	watch: {ServerStreams: true}, export: {ServerStreams: true},
	upload: {ClientStreams: true}, chat: {ClientStreams: true, ServerStreams: true},
}

// handler serves every method. Its stream is nil in a unary call.
type handler func(ctx context.Context, stream grpc.ServerStream) error

func describe(handle handler) *grpc.ServiceDesc {
	desc := &grpc.ServiceDesc{ServiceName: "test.Shop"}
	for _, method := range []string{get, put, pay} {
		desc.Methods = append(desc.Methods, grpc.MethodDesc{
			MethodName: strings.TrimPrefix(method, "/test.Shop/"),
			Handler: func(_ any, ctx context.Context, decode func(any) error, intercept grpc.UnaryServerInterceptor) (any, error) {
				request := new(text)
				if err := decode(request); err != nil {
					return nil, err
				}
				echo := func(ctx context.Context, request any) (any, error) { return request, handle(ctx, nil) }
				if intercept == nil {
					return echo(ctx, request)
				}
				return intercept(ctx, request, &grpc.UnaryServerInfo{FullMethod: method}, echo)
			},
		})
	}
	for method, shape := range shapes {
		stream := *shape
		stream.StreamName = strings.TrimPrefix(method, "/test.Shop/")
		stream.Handler = func(_ any, stream grpc.ServerStream) error { return handle(stream.Context(), stream) }
		desc.Streams = append(desc.Streams, stream)
	}
	return desc
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// rig is a service under test, in virtual time.
type rig struct {
	*testing.T
	svc *staunch.Service
	log testkit.Log
}

func inBubble(t *testing.T, name string, test func(*rig)) {
	t.Helper()
	t.Run(name, func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			r := &rig{T: t}
			r.svc = must(staunch.New(staunch.Config{Name: "shop", Errors: catalog, Logger: r.log.Logger()}))
			test(r)
		})
	})
}

// eachShape runs test for a unary method and a streaming one.
func eachShape(t *testing.T, name, unary, streaming string, test func(r *rig, method string)) {
	t.Helper()
	inBubble(t, name+" unary", func(r *rig) { test(r, unary) })
	inBubble(t, name+" stream", func(r *rig) { test(r, streaming) })
}

// host is a real server over pipes.
type host struct {
	*grpc.Server
	rig   *rig
	pipes *testkit.Pipes
	runs  atomic.Int32
	down  atomic.Bool // refuses connections

	mu    sync.Mutex
	conns []net.Conn
}

func (r *rig) newHost(handle handler, options ...grpc.ServerOption) *host {
	h := &host{Server: grpc.NewServer(options...), rig: r, pipes: testkit.NewPipes()}
	h.RegisterService(describe(func(ctx context.Context, stream grpc.ServerStream) error {
		h.runs.Add(1)
		return handle(ctx, stream)
	}), nil)
	return h
}

// plain starts a server without Staunch.
func (r *rig) plain(handle handler, options ...grpc.ServerOption) *host {
	h := r.newHost(handle, options...)
	go h.Serve(h.pipes) //nolint:errcheck // it ends with Stop
	r.Cleanup(h.Stop)
	return h
}

func (r *rig) serve(handle handler) *host { return r.serveWith(nil, handle) }

func (r *rig) serveWith(options *staunchgrpc.Options, handle handler) *host {
	return r.plain(handle, staunchgrpc.ServerOptions(r.svc, options)...)
}

// cut breaks every connection.
func (h *host) cut() {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, conn := range h.conns {
		conn.Close()
	}
}

type client struct {
	*grpc.ClientConn
	*guard.Guard
}

// dial returns a client with an 8 KiB header limit.
func (h *host) dial(options ...grpc.DialOption) client {
	conn := must(grpc.NewClient("passthrough:///shop", append(options, plaintext, grpc.WithMaxHeaderListSize(8<<10),
		grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) {
			if h.down.Load() {
				return nil, errors.New("connection refused")
			}
			conn, err := h.pipes.Dial(ctx, "", "")
			if err == nil {
				h.mu.Lock()
				defer h.mu.Unlock()
				h.conns = append(h.conns, conn)
			}
			return conn, err
		}))...))
	h.rig.Cleanup(func() { _ = conn.Close() })
	return client{ClientConn: conn}
}

// guarded returns a Staunch client, which must hold no slot when the test ends.
func (h *host) guarded(p guard.Policy, options ...grpc.DialOption) client {
	g := must(guard.New(guard.Config{Name: "stock", Policy: p, Errors: catalog, Logger: h.rig.log.Logger()}))
	c := h.dial(append(staunchgrpc.DialOptions(g), options...)...)
	c.Guard = g
	h.rig.Cleanup(func() {
		synctest.Wait()
		h.rig.equal("slots held at the end", g.Stats().InFlight, 0)
	})
	return c
}

func (c client) health() guard.HostStats { return c.Stats().Hosts[c.Target()] }

func (c client) open(ctx context.Context, method string) grpc.ClientStream {
	return must(c.NewStream(ctx, shapes[method], method))
}

// call makes a whole call of any shape.
func (c client) call(ctx context.Context, method string, options ...grpc.CallOption) error {
	_, err := c.exchange(ctx, method, "request", options...)
	return err
}

func (c client) exchange(ctx context.Context, method, request string, options ...grpc.CallOption) ([]string, error) {
	if shapes[method] == nil {
		reply := new(text)
		err := c.Invoke(ctx, method, wrapperspb.String(request), reply, options...)
		return []string{reply.GetValue()}, err
	}
	stream, err := c.NewStream(ctx, shapes[method], method, options...)
	if err != nil {
		return nil, err
	}
	if err := stream.SendMsg(wrapperspb.String(request)); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	return readAll(stream, stream.CloseSend())
}

// readAll reads to the end of a stream, unless there is an error already.
func readAll(stream interface{ RecvMsg(any) error }, err error) (messages []string, _ error) {
	for err == nil {
		message := new(text)
		if err = stream.RecvMsg(message); err == nil {
			messages = append(messages, message.GetValue())
		}
	}
	if err == io.EOF { //nolint:errorlint // a stream must end with io.EOF itself
		err = nil
	}
	return messages, err
}

// script returns each error in turn, and the last from then on.
func script(errs ...error) handler {
	var runs atomic.Int32
	return func(context.Context, grpc.ServerStream) error { return errs[min(int(runs.Add(1)), len(errs))-1] }
}

func withTrailer(handle handler, pairs ...string) handler {
	return func(ctx context.Context, stream grpc.ServerStream) error {
		if err := grpc.SetTrailer(ctx, metadata.Pairs(pairs...)); err != nil {
			return err
		}
		return handle(ctx, stream)
	}
}

func hang(ctx context.Context, _ grpc.ServerStream) error {
	<-ctx.Done()
	return ctx.Err()
}

func (r *rig) within(limit time.Duration) context.Context {
	ctx, cancel := context.WithTimeout(r.Context(), limit)
	r.Cleanup(cancel)
	return ctx
}

func (r *rig) sending(pairs ...string) context.Context {
	return metadata.AppendToOutgoingContext(r.Context(), pairs...)
}

func (r *rig) equal(what string, got, want any) {
	r.Helper()
	if !reflect.DeepEqual(got, want) {
		r.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func (r *rig) matches(err, target error) {
	r.Helper()
	if !errors.Is(err, target) {
		r.Errorf("error %v does not match %v", err, target)
	}
}

func (r *rig) ran(h *host, times int) {
	r.Helper()
	r.equal("runs", int(h.runs.Load()), times)
}

func (r *rig) verdict(err error) fault.Verdict { return catalog.Classify(r.Context(), err) }

// levels returns the level of each unit of work's record.
func (r *rig) levels() string {
	synctest.Wait()
	var levels []string
	for _, record := range r.log.Records() {
		if record["operation"] != nil {
			levels = append(levels, record.Text("level"))
		}
	}
	return strings.Join(levels, " ")
}

func detail[T any](err error) (found T) {
	for _, d := range status.Convert(err).Details() {
		if typed, ok := d.(T); ok {
			return typed
		}
	}
	return found
}

func answerIn(err error) *fault.AnswerError {
	answer, _ := errors.AsType[*fault.AnswerError](err)
	return answer
}
