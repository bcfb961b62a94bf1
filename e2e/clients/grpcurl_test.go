package clients_test

import (
	"context"
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/reflection"

	"github.com/staunch/staunch/staunchgrpc"
)

// failing borrows the health service for its one unary and one streaming method.
type failing struct {
	healthpb.UnimplementedHealthServer
}

func (failing) Check(_ context.Context, req *healthpb.HealthCheckRequest) (*healthpb.HealthCheckResponse, error) {
	return nil, fail(req.GetService())
}

func (failing) Watch(req *healthpb.HealthCheckRequest, stream healthpb.Health_WatchServer) error {
	if err := stream.Send(&healthpb.HealthCheckResponse{Status: healthpb.HealthCheckResponse_SERVING}); err != nil {
		return err
	}
	return fail(req.GetService())
}

func serveGRPC(t *testing.T) (addr string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	server := grpc.NewServer(staunchgrpc.ServerOptions(newService(t), nil)...)
	healthpb.RegisterHealthServer(server, failing{})
	reflection.Register(server)
	go server.Serve(listener) //nolint:errcheck // the calls fail if it does
	t.Cleanup(server.Stop)
	return listener.Addr().String()
}

// buildGrpcurl returns the path of the version that go.mod pins.
func buildGrpcurl(t *testing.T) string {
	build := exec.CommandContext(t.Context(), "go", "tool", "-n", "grpcurl")
	build.Stderr = os.Stderr
	path, err := build.Output()
	check(t, err)
	return strings.TrimSpace(string(path))
}

func TestGrpcurlReadsTheDetails(t *testing.T) {
	grpcurl, addr := buildGrpcurl(t), serveGRPC(t)
	for _, tc := range []struct {
		name   string
		code   codes.Code
		status string
	}{
		{"missing", codes.NotFound, `{"code": 5, "message": "No such order.", "details": [
			{"@type": "ErrorInfo", "reason": "ORDER_NOT_FOUND", "domain": "shop"},
			{"@type": "RequestInfo", "requestId": "r-1"},
			{"@type": "LocalizedMessage", "locale": "uk", "message": "Такого замовлення немає."}]}`},
		{"quota", codes.ResourceExhausted, `{"code": 8, "message": "At most 5 a day.", "details": [
			{"@type": "ErrorInfo", "reason": "OVER_QUOTA", "domain": "shop", "metadata": {"limit": "5"}},
			{"@type": "RequestInfo", "requestId": "r-1"},
			{"@type": "RetryInfo", "retryDelay": "1.500s"},
			{"@type": "LocalizedMessage", "locale": "en", "message": "At most 5 a day."}]}`},
		{"fields", codes.InvalidArgument, `{"code": 3, "message": "The request is not valid.", "details": [
			{"@type": "ErrorInfo", "reason": "INVALID_ARGUMENT", "domain": "shop"},
			{"@type": "RequestInfo", "requestId": "r-1"},
			{"@type": "BadRequest", "fieldViolations": [{"field": "items[0].quantity", "reason": "TOO_SMALL", "description": "must be at least 1"}]},
			{"@type": "LocalizedMessage", "locale": "uk", "message": "Запит складено неправильно."}]}`},
		{"panic", codes.Internal, `{"code": 13, "message": "Something went wrong on our side.", "details": [
			{"@type": "ErrorInfo", "reason": "INTERNAL", "domain": "shop"},
			{"@type": "RequestInfo", "requestId": "r-1"},
			{"@type": "LocalizedMessage", "locale": "uk", "message": "На нашому боці сталася помилка."}]}`},
	} {
		for _, method := range []string{"Check", "Watch"} {
			t.Run(tc.name+"/"+method, func(t *testing.T) {
				messages, status, exit := run(t, grpcurl, "-plaintext", "-format-error", "-H", "x-request-id: r-1", "-H", "accept-language: uk",
					"-d", `{"service": "`+tc.name+`"}`, addr, "grpc.health.v1.Health/"+method)
				if want := 64 + int(tc.code); exit != want {
					t.Errorf("grpcurl exited with %d, want %d", exit, want)
				}
				expectJSON(t, status, strings.ReplaceAll(tc.status, `"@type": "`, `"@type": "type.googleapis.com/google.rpc.`))
				if method == "Watch" {
					expectJSON(t, messages, `{"status": "SERVING"}`)
				}
			})
		}
	}
}
