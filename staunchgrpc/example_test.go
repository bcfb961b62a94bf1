package staunchgrpc_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"github.com/staunch/staunch"
	"github.com/staunch/staunch/fault"
	"github.com/staunch/staunch/guard"
	"github.com/staunch/staunch/staunchgrpc"
)

func Example() {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	address, credentials := listener.Addr().String(), plaintext

	catalog, err := fault.NewCatalog(fault.Config{Rules: []fault.Rule{
		fault.Is(errNoOrder, fault.Entry{Code: "order_not_found", Kind: fault.NotFound, Message: "No such order."}),
	}})
	if err != nil {
		log.Panic(err)
	}
	svc, err := staunch.New(staunch.Config{Name: "shop", Errors: catalog})
	if err != nil {
		log.Panic(err)
	}
	server := grpc.NewServer(staunchgrpc.ServerOptions(svc, nil)...)
	stock, err := svc.Guard("stock", guard.Policy{})
	if err != nil {
		log.Panic(err)
	}
	conn, err := grpc.NewClient(address, append(staunchgrpc.DialOptions(stock), credentials)...)
	if err != nil {
		log.Panic(err)
	}
	defer conn.Close() //nolint:errcheck // the calls are over

	server.RegisterService(describe(script(fmt.Errorf("load order 7: %w", errNoOrder))), nil)
	go server.Serve(listener) //nolint:errcheck // it ends with Stop
	defer server.Stop()
	err = conn.Invoke(context.Background(), get, wrapperspb.String("7"), new(text))
	fmt.Println(status.Code(err), err)

	errNotReserved := errors.New("nothing is reserved")

	if answer, ok := errors.AsType[*fault.AnswerError](err); ok && answer.Code == "order_not_found" {
		err = fmt.Errorf("%w: %w", errNotReserved, err)
	}

	fmt.Println(errors.Is(err, errNotReserved))
	// Output:
	// NotFound stock: answered not_found (order_not_found): No such order.
	// true
}

func ExampleAbort() {
	err := staunchgrpc.Abort(codes.OutOfRange, "page 9 of 3")
	fmt.Println(status.Code(err))
	// Output: OutOfRange
}

func ExampleServe() {
	svc := must(staunch.New(staunch.Config{Name: "shop"}))
	server := grpc.NewServer(staunchgrpc.ServerOptions(svc, nil)...)
	listener := must(net.Listen("tcp", "127.0.0.1:0"))

	svc.Main(staunchgrpc.Serve(svc, server, listener))
}
