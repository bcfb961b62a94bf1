// Shop is a checkout service on Staunch, with a payment provider and a
// recommender that misbehave on request. With -tour it plays its failures itself.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"net"
	"os"
	"strings"

	"github.com/staunch/staunch/examples/shop/app"
	"github.com/staunch/staunch/examples/shop/demo"
	"github.com/staunch/staunch/examples/shop/faults"
	"github.com/staunch/staunch/examples/shop/session"
	"github.com/staunch/staunch/examples/shop/tour"
)

const hints = `The shop is at {shop}, its payment provider at {provider}.
Open the shop in a browser, or try these.

Buy a mug, then get it wrong:
  json='Content-Type: application/json' me='Authorization: Bearer {token}'
  curl -H "$json" -H "$me" {shop}/orders -d '{"sku":"mug","quantity":1,"card":"visa"}'
  curl -H "$json" -H "$me" {shop}/orders -d '{"sku":"mug","quantity":1,"card":"declined"}'
  curl -H "$json" -H "$me" {shop}/orders -d '{"sku":"hat","quantity":0}'

Ask for an error in Ukrainian, and over gRPC:
  curl -H 'Accept-Language: uk' {shop}/orders/99
  grpcurl -plaintext -d '{"ids":["1","99"]}' {grpc} shop.v1.Shop/StreamOrders

Make the provider lose a response, buy again, and see what it charged:
  curl -H "$json" {provider}/faults -d '{"fault":"lose_response"}'
  curl -H "$json" -H "$me" {shop}/orders -d '{"sku":"mug","quantity":1,"card":"visa"}'
  curl {provider}/ledger

Make it fail until the breaker opens, then let it recover:
  curl -H "$json" {provider}/faults -d '{"fault":"500","times":100}'
  curl '{shop}/orders/1/receipt?try=[1-12]'
  curl -H "$json" {provider}/faults -d '{"fault":"none"}'

Hang the recommender, and get a stand-in that says what it is:
  curl -H "$json" {recommender}/faults -d '{"fault":"hang","times":100}'
  curl {shop}/recommendations

Faults: {faults}. The log follows; Ctrl-C drains and stops.

`

func main() {
	addr := flag.String("addr", "127.0.0.1:8484", "the `address` to serve HTTP on; port 0 picks a free one")
	touring := flag.Bool("tour", false, "play the failures on free ports, and check each promise")
	flag.Parse()

	var err error
	switch {
	case flag.NArg() > 0:
		err = fmt.Errorf("unexpected argument %q; see -help", flag.Arg(0))
	case *touring:
		err = tour.Run(context.Background(), os.Stdout, app.New)
	default:
		err = serve(*addr)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "shop:", err)
		os.Exit(1)
	}
}

func serve(addr string) error {
	// At DEBUG, expected outcomes such as a declined card are logged too.
	logger := slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelDebug}))
	d, err := demo.New(addr, logger, app.New)
	if _, ok := errors.AsType[*net.OpError](err); ok {
		return fmt.Errorf("%w\nChoose another address with -addr; -addr %s picks a free port", err, demo.FreePort)
	} else if err != nil {
		return err
	}
	fmt.Print(greeting(d))
	d.Service.Main(d.Parts...)
	return nil
}

func greeting(d *demo.Demo) string {
	return strings.NewReplacer(
		"{shop}", d.ShopURL, "{provider}", d.ProviderURL, "{recommender}", d.RecommenderURL, "{grpc}", d.GRPCAddr,
		"{token}", session.DemoToken, "{faults}", strings.Join(faults.Names(), ", "),
	).Replace(hints)
}
