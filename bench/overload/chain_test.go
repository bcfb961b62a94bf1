package overload

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/tap"

	"github.com/staunch/staunch/fault"
	"github.com/staunch/staunch/guard"
	"github.com/staunch/staunch/internal/testkit"
	"github.com/staunch/staunch/staunchgrpc"
	"github.com/staunch/staunch/staunchhttp"
)

var (
	errDown = errors.New("down")
	catalog = must(fault.NewCatalog(fault.Config{Rules: []fault.Rule{
		fault.Is(errDown, fault.Entry{Code: "down", Kind: fault.Unavailable, Message: "Try again later."}),
	}}))
)

type operation func(context.Context) error

// hop makes a service of an operation, and returns a client's call to it. It
// counts the calls that arrive, ahead of any middleware.
type hop func(w *world, work operation, arrived *atomic.Int64) operation

func overHTTP(protect client, handle func(operation) http.Handler) hop {
	return func(w *world, work operation, arrived *atomic.Int64) operation {
		handler, r := handle(work), newRequest(workURL, 0)
		transport := protect(link{w, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			arrived.Add(1)
			handler.ServeHTTP(w, r)
		})})
		return func(ctx context.Context) error {
			resp, err := transport.RoundTrip(r.WithContext(ctx))
			if err != nil {
				return err
			}
			defer resp.Body.Close()
			return staunchhttp.Check(resp)
		}
	}
}

func peerHop(protect client) hop {
	return overHTTP(protect, func(work operation) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if work(r.Context()) != nil {
				w.WriteHeader(http.StatusServiceUnavailable)
			}
		})
	})
}

// breakerOff leaves the retry rules alone to hold a storm back.
var breakerOff = guard.Policy{Breaker: guard.Breaker{Disabled: true}}

var httpHop = overHTTP(staunchClient(breakerOff), func(work operation) http.Handler {
	return staunchhttp.Server(quietService(), staunchhttp.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) error { return work(r.Context()) }), nil)
})

// grpcService borrows the health service's messages under another name, since
// health checks are never shed.
var grpcService = grpc.ServiceDesc{ServiceName: "bench.Chain", HandlerType: (*any)(nil), Methods: []grpc.MethodDesc{{
	MethodName: "Work",
	Handler: func(work any, ctx context.Context, decode func(any) error, intercept grpc.UnaryServerInterceptor) (any, error) {
		request := new(healthpb.HealthCheckRequest)
		if err := decode(request); err != nil {
			return nil, err
		}
		return intercept(ctx, request, &grpc.UnaryServerInfo{FullMethod: grpcMethod}, func(ctx context.Context, _ any) (any, error) {
			return new(healthpb.HealthCheckResponse), work.(operation)(ctx)
		})
	},
}}}

const grpcMethod = "/bench.Chain/Work"

func grpcHop(w *world, work operation, arrived *atomic.Int64) operation {
	count := grpc.InTapHandle(func(ctx context.Context, _ *tap.Info) (context.Context, error) {
		arrived.Add(1)
		return ctx, nil
	})
	server, pipes := grpc.NewServer(append(staunchgrpc.ServerOptions(quietService(), nil), count, grpc.NumStreamWorkers(32))...), testkit.NewPipes()
	server.RegisterService(&grpcService, work)
	go server.Serve(pipes) //nolint:errcheck // the calls fail if it does
	w.Cleanup(server.Stop)

	policy := breakerOff
	policy.IdempotentMethods = []string{grpcMethod} // as a GET is
	conn := must(grpc.NewClient("passthrough:///service.test", append(staunchgrpc.DialOptions(must(quietService().Guard("dependency", policy))),
		grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithContextDialer(func(ctx context.Context, address string) (net.Conn, error) { return pipes.Dial(ctx, "", address) }))...))
	w.Cleanup(func() { check(conn.Close()) })
	return func(ctx context.Context) error {
		return conn.Invoke(ctx, grpcMethod, new(healthpb.HealthCheckRequest), new(healthpb.HealthCheckResponse))
	}
}

// chain is a row of services, each called through a client of its own.
type chain struct {
	hop    hop
	depth  int
	rate   float64
	length time.Duration
	// The share of calls that the last service fails, and that each other does.
	lastFails, othersFail float64
}

type chainResult struct{ callsPerRequest, success float64 }

func (c chain) simulate(t *testing.T) chainResult {
	w := newWorld(t, 0)
	var reachedLast atomic.Int64
	call := c.hop(w, func(context.Context) error {
		if time.Sleep(w.lognormal(10*ms, 0.3)); w.happens(c.lastFails) {
			return errDown
		}
		return nil
	}, &reachedLast)
	for range c.depth - 1 {
		next := call
		call = c.hop(w, func(ctx context.Context) error {
			if w.happens(c.othersFail) {
				return errDown
			}
			if err := next(ctx); err != nil {
				return fmt.Errorf("call the next service: %w", err)
			}
			return nil
		}, new(atomic.Int64))
	}
	var requests tally
	w.offer(c.length, steady(c.rate), func(time.Duration) { requests.count(call(context.Background()) == nil) })
	w.busy.Wait()
	return chainResult{float64(reachedLast.Load()) / float64(requests.sent.Load()), requests.share()}
}
