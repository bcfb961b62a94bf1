package staunchgrpc

import (
	"context"
	"errors"
	"log/slog"
	"net"

	"google.golang.org/grpc"

	"github.com/staunch/staunch"
)

// Serve returns the part of svc that runs a gRPC server on listener. Calls that
// outlive the drain are cancelled.
func Serve(svc *staunch.Service, server *grpc.Server, listener net.Listener) staunch.Part {
	return staunch.Part{
		Name: "grpc",
		Run: func(ctx context.Context) error {
			svc.Logger().Info("listening", slog.String("address", listener.Addr().String()), slog.String("protocol", "grpc"))
			context.AfterFunc(ctx, server.Stop)
			if err := server.Serve(listener); !errors.Is(err, grpc.ErrServerStopped) {
				return err
			}
			return nil
		},
		Drain: func(context.Context) error {
			server.GracefulStop()
			return nil
		},
	}
}
