package staunchgrpc_test

import (
	"testing"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/health"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/reflection"
	reflectionpb "google.golang.org/grpc/reflection/grpc_reflection_v1"
	"google.golang.org/grpc/status"

	"github.com/staunch/staunch/staunchgrpc"
)

func TestHealthAndReflectionStreamsEndWithTheDrain(t *testing.T) {
	inBubble(t, "", func(r *rig) {
		h := r.newHost(echo, staunchgrpc.ServerOptions(r.svc, nil)...)
		healthpb.RegisterHealthServer(h.Server, health.NewServer())
		reflection.Register(h.Server)
		start, conn, stopped := time.Now(), h.dial(), make(chan error)
		go func() { stopped <- r.svc.Run(r.within(time.Second), staunchgrpc.Serve(r.svc, h.Server, h.pipes)) }()

		statuses := must(healthpb.NewHealthClient(conn).Watch(r.Context(), new(healthpb.HealthCheckRequest)))
		r.equal("health", must(statuses.Recv()).GetStatus(), healthpb.HealthCheckResponse_SERVING)
		info := must(reflectionpb.NewServerReflectionClient(conn).ServerReflectionInfo(r.Context()))
		r.matches(info.Send(&reflectionpb.ServerReflectionRequest{MessageRequest: new(reflectionpb.ServerReflectionRequest_ListServices)}), nil)
		r.equal("services", len(must(info.Recv()).GetListServicesResponse().GetService()), 4)

		_, watchEnd := statuses.Recv()
		_, infoEnd := info.Recv()
		r.equal("ends", []codes.Code{status.Code(watchEnd), status.Code(infoEnd)}, []codes.Code{codes.Unavailable, codes.Unavailable})
		r.matches(<-stopped, nil)
		r.equal("lasted", time.Since(start), time.Second)
		r.equal("logged", r.levels(), "DEBUG DEBUG")
	})
}
