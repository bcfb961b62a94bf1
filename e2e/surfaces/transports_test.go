package surfaces_test

import (
	"context"
	"encoding/json"
	"fmt"
	"html"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"regexp"
	"runtime/debug"
	"strings"
	"testing"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/staunch/staunch"
	"github.com/staunch/staunch/fault"
	"github.com/staunch/staunch/staunchgrpc"
	"github.com/staunch/staunch/staunchhttp"
)

// answer is what a client got.
type answer struct {
	meaning
	reference string
	received  string // every byte, and its decodings
}

// surface is one way from a handler to a client. With a nil service, nothing
// protects it.
type surface struct {
	name string
	send func(t *testing.T, svc *staunch.Service, fail func() error) answer
	// shown returns the part of a meaning that the surface has a place for.
	shown func(meaning) meaning
}

var surfaces = []surface{
	{"HTTP1 problem", overHTTP(false, "application/json", readProblem), whole},
	{"HTTP2 problem", overHTTP(true, "application/json", readProblem), whole},
	{"HTML page", overHTTP(false, "text/html", readPage), func(m meaning) meaning { return meaning{status: m.status, message: m.message} }},
	{"gRPC unary", overGRPC(unary), shownByGRPC},
	{"gRPC stream", overGRPC(stream(0)), shownByGRPC},
	{"gRPC stream under way", overGRPC(stream(2)), shownByGRPC},
	{"text", asText, func(m meaning) meaning { return meaning{code: m.code, message: m.message} }},
}

func whole(m meaning) meaning { return m }

func shownByGRPC(m meaning) meaning {
	if m.kind == fault.OutOfRange {
		m.code = "" // the deliberate status, to which no ErrorInfo is added
	}
	m.status = 0
	return m
}

// naively turns a panic into an error, as common recovery middleware does.
func naively(fail func() error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = fmt.Errorf("%v\n%s", value, debug.Stack())
		}
	}()
	return fail()
}

func overHTTP(h2 bool, accept string, read func(*testing.T, []byte) answer) func(*testing.T, *staunch.Service, func() error) answer {
	return func(t *testing.T, svc *staunch.Service, fail func() error) (got answer) {
		server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			http.Error(w, naively(fail).Error(), http.StatusInternalServerError)
		}))
		if svc != nil {
			server.Config.Handler = staunchhttp.Server(svc, staunchhttp.HandlerFunc(func(http.ResponseWriter, *http.Request) error { return fail() }), nil)
		}
		protocols := new(http.Protocols)
		protocols.SetHTTP1(!h2)
		protocols.SetUnencryptedHTTP2(h2)
		server.Config.Protocols = protocols
		server.Start()
		defer server.Close()

		var wire tap
		transport := &http.Transport{Protocols: protocols, DisableCompression: true,
			DialContext: func(ctx context.Context, _, addr string) (net.Conn, error) { return wire.dial(ctx, addr) }}
		defer transport.CloseIdleConnections()
		req, err := http.NewRequestWithContext(t.Context(), http.MethodGet, server.URL, nil)
		check(t, err)
		req.Header.Set("Accept", accept)
		resp, err := transport.RoundTrip(req)
		check(t, err)
		defer resp.Body.Close()
		body, err := io.ReadAll(resp.Body)
		check(t, err)

		if svc != nil {
			got = read(t, body)
		}
		got.status, got.received = resp.StatusCode, wire.raw()
		if h2 {
			got.received = wire.http2(t)
		}
		got.received += html.UnescapeString(string(body)) // without the borders of chunks
		return got
	}
}

func readProblem(t *testing.T, body []byte) answer {
	var problem struct {
		Code, Detail string
		Kind         fault.Kind
		RequestID    string `json:"request_id"`
	}
	check(t, json.Unmarshal(body, &problem))
	return answer{meaning: meaning{code: problem.Code, kind: problem.Kind, message: problem.Detail}, reference: problem.RequestID}
}

var page = regexp.MustCompile(`(?s)<h1>(.*)</h1>.*<p>Reference: (.*)</p>`)

func readPage(t *testing.T, body []byte) answer {
	found := page.FindStringSubmatch(string(body))
	if found == nil {
		t.Fatalf("not an error page: %s", body)
	}
	return answer{meaning: meaning{message: html.UnescapeString(found[1])}, reference: found[2]}
}

// failing borrows the health service for its one unary and one streaming method.
type failing struct {
	healthpb.UnimplementedHealthServer
	fail func() error
}

func (f failing) Check(context.Context, *healthpb.HealthCheckRequest) (*healthpb.HealthCheckResponse, error) {
	return nil, f.fail()
}

// Watch first sends a message for each letter of the request.
func (f failing) Watch(req *healthpb.HealthCheckRequest, stream healthpb.Health_WatchServer) error {
	for range req.GetService() {
		if err := stream.Send(&healthpb.HealthCheckResponse{}); err != nil {
			return err
		}
	}
	return f.fail()
}

func serveGRPC(t *testing.T, fail func() error, options ...grpc.ServerOption) (addr string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	server := grpc.NewServer(options...)
	healthpb.RegisterHealthServer(server, failing{fail: fail})
	go server.Serve(listener) //nolint:errcheck // the call fails if it does
	t.Cleanup(server.Stop)
	return listener.Addr().String()
}

func dial(t *testing.T, addr string, wire *tap) *grpc.ClientConn {
	conn, err := grpc.NewClient(addr, grpc.WithContextDialer(wire.dial), grpc.WithTransportCredentials(insecure.NewCredentials()))
	check(t, err)
	t.Cleanup(func() { check(t, conn.Close()) })
	return conn
}

type rpc func(*testing.T, healthpb.HealthClient) (trailer metadata.MD, err error)

func unary(t *testing.T, client healthpb.HealthClient) (trailer metadata.MD, err error) {
	_, err = client.Check(t.Context(), &healthpb.HealthCheckRequest{}, grpc.Trailer(&trailer))
	return trailer, err
}

func stream(messages int) rpc {
	return func(t *testing.T, client healthpb.HealthClient) (metadata.MD, error) {
		watch, err := client.Watch(t.Context(), &healthpb.HealthCheckRequest{Service: strings.Repeat("m", messages)})
		check(t, err)
		for range messages {
			_, err = watch.Recv()
			check(t, err)
		}
		_, err = watch.Recv()
		return watch.Trailer(), err
	}
}

func overGRPC(call rpc) func(*testing.T, *staunch.Service, func() error) answer {
	return func(t *testing.T, svc *staunch.Service, fail func() error) answer {
		handle, options := func() error { return naively(fail) }, []grpc.ServerOption(nil)
		if svc != nil {
			handle, options = fail, staunchgrpc.ServerOptions(svc, nil)
		}
		var wire tap
		trailer, err := call(t, healthpb.NewHealthClient(dial(t, serveGRPC(t, handle, options...), &wire)))
		st := status.Convert(err)
		got := answer{
			meaning:   meaning{kind: fault.Kind(st.Code()), message: st.Message()},
			reference: strings.Join(trailer["x-request-id"], ","), received: wire.http2(t),
		}
		for _, detail := range st.Details() {
			if info, ok := detail.(*errdetails.ErrorInfo); ok {
				got.code = strings.ToLower(info.GetReason())
			}
		}
		return got
	}
}

func asText(t *testing.T, svc *staunch.Service, fail func() error) answer {
	if svc == nil {
		return answer{received: naively(fail).Error()}
	}
	err := svc.Boundary().Do(t.Context(), "command", func(context.Context) error { return fail() })
	notice := svc.Boundary().Notice(t.Context(), err, "")
	return answer{
		meaning:   meaning{code: notice.Code, message: notice.Message},
		reference: notice.Reference, received: fmt.Sprintf("%s\n%#v", notice, notice),
	}
}
