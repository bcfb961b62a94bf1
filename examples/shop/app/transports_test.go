package app_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/reflection/grpc_reflection_v1"
	"google.golang.org/grpc/status"

	"github.com/staunch/staunch/chaos"
	"github.com/staunch/staunch/examples/shop/app"
	"github.com/staunch/staunch/examples/shop/demo"
	"github.com/staunch/staunch/examples/shop/shoppb"
	"github.com/staunch/staunch/guard"
	"github.com/staunch/staunch/internal/testkit"
	"github.com/staunch/staunch/staunchgrpc"
)

func TestMain(m *testing.M) { testkit.Main(m) }

type running struct {
	*demo.Demo
	t *testing.T
}

func start(t *testing.T) running {
	d, err := demo.New(demo.FreePort, new(testkit.Log).Logger(), app.New)
	if err != nil {
		t.Fatal(err)
	}
	var serving sync.WaitGroup
	t.Cleanup(serving.Wait)
	serving.Go(func() {
		if err := d.Service.Run(t.Context(), d.Parts...); err != nil {
			t.Error(err)
		}
	})
	return running{d, t}
}

func (s running) dial(options ...grpc.DialOption) *grpc.ClientConn {
	conn, err := grpc.NewClient(s.GRPCAddr, append(options, grpc.WithTransportCredentials(insecure.NewCredentials()))...)
	if err != nil {
		s.t.Fatal(err)
	}
	s.t.Cleanup(func() { _ = conn.Close() })
	return conn
}

type answer struct {
	*http.Response
	Type, Code, Detail, Token string
}

// send asks in Ukrainian.
func (s running) send(method, path, authorization, body string) answer {
	s.t.Helper()
	req := httptest.NewRequest(method, s.ShopURL+path, strings.NewReader(body))
	req.Header = http.Header{"Authorization": {authorization}, "Accept-Language": {"uk"}, "Content-Type": {"application/json"}}
	return s.do(req)
}

func (s running) do(req *http.Request) (a answer) {
	s.t.Helper()
	req.RequestURI, req.Close = "", true
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		s.t.Fatal(err)
	}
	defer resp.Body.Close()
	_ = json.NewDecoder(resp.Body).Decode(&a) // some answers are pages, or empty
	a.Response = resp
	return a
}

func (s running) signIn(role string) string {
	return "Bearer " + s.send("POST", "/session", "", `{"role":"`+role+`"}`).Token
}

func TestARefusedCheckoutMeansTheSameOverBothTransports(t *testing.T) {
	s := start(t)
	client := shoppb.NewShopClient(s.dial())
	customer, expired := s.signIn("customer"), s.signIn("customer")
	s.send("DELETE", "/session", expired, "")
	mug := &shoppb.Cart{Sku: "mug", Quantity: 1, Card: "visa"}
	for _, test := range []struct {
		authorization string
		cart          *shoppb.Cart
		code          string
		status        int
		grpcCode      codes.Code
	}{
		{"", mug, "unauthenticated", 401, codes.Unauthenticated},
		{"Basic demo", mug, "unauthenticated", 401, codes.Unauthenticated},
		{expired, mug, "session_expired", 401, codes.Unauthenticated},
		{s.signIn("visitor"), mug, "customers_only", 403, codes.PermissionDenied},
		{customer, &shoppb.Cart{}, "invalid_cart", 400, codes.InvalidArgument},
		{customer, &shoppb.Cart{Sku: "teapot", Quantity: 2, Card: "visa"}, "out_of_stock", 409, codes.FailedPrecondition},
		{customer, &shoppb.Cart{Sku: "mug", Quantity: 1, Card: "declined"}, "card_declined", 402, codes.FailedPrecondition},
	} {
		body, _ := json.Marshal(test.cart)
		a := s.send("POST", "/orders", test.authorization, string(body))
		if a.Code != test.code || a.StatusCode != test.status || a.Header.Get("Content-Language") != "uk" {
			t.Errorf("%s over HTTP: %+v", test.code, a)
		}
		if a.StatusCode == http.StatusUnauthorized && a.Header.Get("WWW-Authenticate") == "" {
			t.Errorf("%s does not say how to sign in", test.code)
		}
		if page := s.send("GET", a.Type, "", ""); a.Type != "/errors/"+test.code || page.StatusCode != http.StatusOK {
			t.Errorf("%s has the type %q, which answers %s", test.code, a.Type, page.Status)
		}

		_, err := client.Checkout(metadata.AppendToOutgoingContext(t.Context(), "authorization", test.authorization, "accept-language", "uk"), test.cart)
		var reason, localized string
		for _, detail := range status.Convert(err).Details() {
			switch detail := detail.(type) {
			case *errdetails.ErrorInfo:
				reason = detail.GetReason()
			case *errdetails.LocalizedMessage:
				localized = detail.GetMessage()
			}
		}
		if status.Code(err) != test.grpcCode || reason != strings.ToUpper(test.code) || localized != a.Detail {
			t.Errorf("%s over gRPC: %v, %s, %s", test.code, err, reason, localized)
		}
	}
	if charges := s.Provider.Ledger(); len(charges) > 0 {
		t.Errorf("charged %v", charges)
	}
}

func TestAnUnknownRoleCannotSignIn(t *testing.T) {
	if a := start(t).send("POST", "/session", "", `{"role":"owner"}`); a.StatusCode != http.StatusBadRequest || a.Token != "" {
		t.Errorf("got %+v", a)
	}
}

func TestAGuardedClientRepeatsReadsButNotACheckout(t *testing.T) {
	s := start(t)
	g, err := s.Service.Guard("shop", guard.Policy{})
	if err != nil {
		t.Fatal(err)
	}
	client := shoppb.NewShopClient(s.dial(staunchgrpc.DialOptions(g)...))
	ctx := metadata.AppendToOutgoingContext(t.Context(), "authorization", s.signIn("customer"))
	cart, once := &shoppb.Cart{Sku: "mug", Quantity: 2, Card: "visa"}, chaos.Reset()

	s.Database.Faults.Set(once)
	if _, err := client.Checkout(ctx, cart); status.Code(err) != codes.Unavailable {
		t.Fatalf("got %v, want the first attempt's error", err)
	}
	order, err := client.Checkout(ctx, cart)
	if err != nil || order.GetStatus() != "paid" {
		t.Fatalf("got %v, %v", order, err)
	}
	request := &shoppb.OrderRequest{Id: order.GetId()}
	s.Database.Faults.Set(once)
	if got, err := client.GetOrder(ctx, request); err != nil || got.GetQuantity() != 2 {
		t.Errorf("got %v, %v", got, err)
	}
	s.Database.Faults.Set(once)
	if got, err := client.GetReceipt(ctx, request); err != nil || got.GetCents() != 2400 {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestReflectionDescribesTheShop(t *testing.T) {
	stream, err := grpc_reflection_v1.NewServerReflectionClient(start(t).dial()).ServerReflectionInfo(t.Context())
	if err == nil {
		err = stream.Send(&grpc_reflection_v1.ServerReflectionRequest{
			MessageRequest: &grpc_reflection_v1.ServerReflectionRequest_FileContainingSymbol{FileContainingSymbol: "shop.v1.Shop"},
		})
	}
	if err != nil {
		t.Fatal(err)
	}
	if got, err := stream.Recv(); err != nil || got.GetFileDescriptorResponse() == nil {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestAMalformedCheckoutNumberIsRefused(t *testing.T) {
	s := start(t)
	for _, number := range []string{"one", "0"} {
		req := httptest.NewRequest("POST", s.ShopURL+"/orders", strings.NewReader(`{"sku":"mug","quantity":1,"card":"visa"}`))
		req.Header = http.Header{"Authorization": {s.signIn("customer")}, "Checkout-Number": {number}, "Content-Type": {"application/json"}}
		if a := s.do(req); a.StatusCode != http.StatusBadRequest {
			t.Errorf("%s: got %s", number, a.Status)
		}
	}
}
