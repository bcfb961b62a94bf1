package staunchgrpc_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"

	"github.com/staunch/staunch/boundary"
	"github.com/staunch/staunch/guard"
)

const traceparent = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01"

func TestIDsAndTraceReachTheDependency(t *testing.T) {
	for name, c := range map[string]struct {
		own  []string
		want string
	}{
		"inherited":        {nil, "[order-7] [" + traceparent + "] [a=b]"},
		"the caller's own": {[]string{"x-request-id", "mine", "traceparent", "mine"}, "[mine] [mine] []"},
	} {
		eachShape(t, name, pay, export, func(r *rig, method string) {
			next := r.plain(func(ctx context.Context, _ grpc.ServerStream) error {
				md, _ := metadata.FromIncomingContext(ctx)
				r.equal("metadata", fmt.Sprint(md["x-request-id"], md["traceparent"], md["tracestate"]), c.want)
				return errDown
			}).guarded(once)
			err := r.serve(func(ctx context.Context, _ grpc.ServerStream) error {
				return next.call(metadata.AppendToOutgoingContext(ctx, c.own...), method)
			}).guarded(once).call(r.sending("x-request-id", "order-7", "traceparent", traceparent, "tracestate", "a=b"), method)
			r.equal("id", answerIn(err).RequestID, "order-7")
			r.equal("trace", r.log.Where("request_id", "order-7")[0].Text("trace_id"), traceparent[3:35])
		})
	}
}

func TestASuccessCarriesItsIDAndAMalformedOneIsReplaced(t *testing.T) {
	eachShape(t, "", pay, export, func(r *rig, method string) {
		ids := make(chan string, 1)
		var header, trailer metadata.MD
		r.matches(r.serve(func(ctx context.Context, _ grpc.ServerStream) error {
			ids <- boundary.RequestID(ctx)
			return nil
		}).dial().call(r.sending("x-request-id", "<script>"), method, grpc.Header(&header), grpc.Trailer(&trailer)), nil)
		id := <-ids
		r.equal("length", len(id), 20)
		r.equal("sent back", metadata.Join(header, trailer)["x-request-id"], []string{id})
		r.equal("logged", r.levels(), "")
	})
}

func TestEveryAttemptHasItsOwnCallsContext(t *testing.T) {
	type key struct{}
	inBubble(t, "", func(r *rig) {
		var values []any
		seen := make(chan string, 6)
		conn := r.plain(func(ctx context.Context, _ grpc.ServerStream) error {
			deadline, _ := ctx.Deadline()
			seen <- fmt.Sprint(metadata.ValueFromIncomingContext(ctx, "tenant"), time.Until(deadline).Round(time.Second))
			return errDown
		}).guarded(guard.Policy{}, grpc.WithChainUnaryInterceptor(
			func(ctx context.Context, method string, in, out any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption) error {
				values = append(values, ctx.Value(key{}))
				return invoke(ctx, method, in, out, conn, options...)
			}))
		_ = conn.call(metadata.AppendToOutgoingContext(context.WithValue(r.within(5*time.Second), key{}, 1), "tenant", "a"), get)
		_ = conn.call(r.Context(), get)
		r.equal("values", values, []any{1, 1, 1, nil, nil, nil})
		for _, want := range []string{"[a] 5s", "[a] 5s", "[a] 5s", "[] 10s", "[] 10s", "[] 10s"} {
			r.equal("attempt", <-seen, want)
		}
	})
}
