package main

import (
	"context"
	"net"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/metadata"

	"github.com/staunch/staunch/guard"
	"github.com/staunch/staunch/staunchgrpc"
)

type grpcLayers func() ([]grpc.ServerOption, []grpc.DialOption)

type emptyService struct {
	healthpb.UnimplementedHealthServer
}

func (emptyService) Check(context.Context, *healthpb.HealthCheckRequest) (*healthpb.HealthCheckResponse, error) {
	return &healthpb.HealthCheckResponse{}, nil
}

func overGRPC(name string, layers grpcLayers) contender {
	return contender{name, func(cleanup func(func())) func() bool {
		serverOptions, dialOptions := layers()
		server, listener := grpc.NewServer(serverOptions...), must(net.Listen("tcp", "127.0.0.1:0"))
		healthpb.RegisterHealthServer(server, emptyService{})
		go server.Serve(listener) //nolint:errcheck // the calls fail if it does
		cleanup(server.Stop)
		conn := must(grpc.NewClient(listener.Addr().String(), append(dialOptions, grpc.WithTransportCredentials(insecure.NewCredentials()))...))
		cleanup(func() { check(conn.Close()) })
		client := healthpb.NewHealthClient(conn)
		return func() bool {
			_, err := client.Check(context.Background(), &healthpb.HealthCheckRequest{})
			return err == nil
		}
	}}
}

// minimalServerInterceptor and minimalClientInterceptor do what minimalServer
// and minimalClient do. grpc-go carries the deadline itself.
func minimalServerInterceptor(ctx context.Context, request any, _ *grpc.UnaryServerInfo, handler grpc.UnaryHandler) (any, error) {
	var id string
	if ids := metadata.ValueFromIncomingContext(ctx, "x-request-id"); len(ids) > 0 {
		id = ids[0]
	}
	ctx, cancel := context.WithTimeout(context.WithValue(ctx, idKey{}, id), 30*time.Second)
	defer cancel()
	if err := grpc.SetHeader(ctx, metadata.MD{"x-request-id": {id}}); err != nil {
		return nil, err
	}
	return handler(ctx, request)
}

func minimalClientInterceptor(ctx context.Context, method string, request, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption) error {
	ctx, cancel := context.WithTimeout(metadata.AppendToOutgoingContext(ctx, "x-request-id", newID()), 10*time.Second)
	defer cancel()
	return invoke(ctx, method, request, reply, conn, options...)
}

var grpcMiddleware = row{
	name: "gRPC middleware, both ends, on loopback", versus: "minimal, by hand", atLeast: 0.9, callers: 8,
	contenders: []contender{
		overGRPC("Staunch", func() ([]grpc.ServerOption, []grpc.DialOption) {
			svc := quietService()
			return staunchgrpc.ServerOptions(svc, nil), staunchgrpc.DialOptions(must(svc.Guard("peer", guard.Policy{})))
		}),
		overGRPC("minimal, by hand", func() ([]grpc.ServerOption, []grpc.DialOption) {
			return []grpc.ServerOption{grpc.UnaryInterceptor(minimalServerInterceptor)}, []grpc.DialOption{grpc.WithUnaryInterceptor(minimalClientInterceptor)}
		}),
		overGRPC("bare grpc-go", func() ([]grpc.ServerOption, []grpc.DialOption) { return nil, nil }),
	},
}
