// Package demo puts the shop and stand-ins for its dependencies in one process,
// each server on a real socket.
package demo

import (
	"crypto/rand"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/staunch/staunch"
	"github.com/staunch/staunch/examples/shop/app"
	"github.com/staunch/staunch/examples/shop/database"
	"github.com/staunch/staunch/examples/shop/orders"
	"github.com/staunch/staunch/examples/shop/payments"
	"github.com/staunch/staunch/examples/shop/provider"
	"github.com/staunch/staunch/examples/shop/recommendations"
	"github.com/staunch/staunch/examples/shop/recommender"
	"github.com/staunch/staunch/guard"
	"github.com/staunch/staunch/redact"
	"github.com/staunch/staunch/staunchgrpc"
	"github.com/staunch/staunch/staunchhttp"
)

// FreePort is the address of any free port on loopback.
const FreePort = "127.0.0.1:0"

// Build makes the shop. It is [app.New], except in tests that break the shop.
type Build func(app.Config) (*app.App, error)

// Demo is a shop and its surroundings. Run its Parts under its Service.
type Demo struct {
	Service *staunch.Service
	Parts   []staunch.Part

	ShopURL, ProviderURL, RecommenderURL string
	GRPCAddr                             string

	Stock       *orders.Stock
	Database    *database.DB
	Provider    *provider.Provider
	Recommender *recommender.Recommender
}

// New binds the shop's HTTP server to addr, and the others to free ports.
func New(addr string, logger *slog.Logger, build Build) (_ *Demo, err error) {
	var shopPort, grpcPort, providerPort, recommenderPort net.Listener
	defer func() {
		for _, port := range []net.Listener{shopPort, grpcPort, providerPort, recommenderPort} {
			if err != nil && port != nil {
				port.Close()
			}
		}
	}()
	if shopPort, err = net.Listen("tcp", addr); err != nil {
		return nil, err
	}
	if grpcPort, err = net.Listen("tcp", FreePort); err != nil {
		return nil, err
	}
	if providerPort, err = net.Listen("tcp", FreePort); err != nil {
		return nil, err
	}
	if recommenderPort, err = net.Listen("tcp", FreePort); err != nil {
		return nil, err
	}
	d := &Demo{
		ShopURL:        "http://" + shopPort.Addr().String(),
		ProviderURL:    "http://" + providerPort.Addr().String(),
		RecommenderURL: "http://" + recommenderPort.Addr().String(),
		GRPCAddr:       grpcPort.Addr().String(),
		Stock:          orders.NewStock(map[string]orders.Product{"mug": {Cents: 1200, Available: 500}, "teapot": {Cents: 4500, Available: 1}}),
		Database:       new(database.DB),
		Provider:       &provider.Provider{Key: rand.Text()},
		Recommender:    new(recommender.Recommender),
	}
	shop, err := build(app.Config{
		Logger: logger,
		Stock:  d.Stock,
		Store:  d.Database,
		Payments: payments.Config{
			URL: d.ProviderURL,
			Key: redact.NewSecret(d.Provider.Key),
			// A customer is waiting, and a charge must end within a drain.
			Policy: guard.Policy{Timeout: 10 * time.Second, AttemptTimeout: 3 * time.Second},
		},
		Recommendations: recommendations.Config{URL: d.RecommenderURL},
	})
	if err != nil {
		return nil, fmt.Errorf("build the shop: %w", err)
	}
	d.Service = shop.Service
	// Parts drain in reverse, so the provider outlives the shop's last checkout.
	d.serve("provider", d.Provider.Handler(), providerPort)
	d.serve("recommender", d.Recommender.Handler(), recommenderPort)
	d.serve("shop", shop.Handler, shopPort)
	d.Parts = append(d.Parts, staunchgrpc.Serve(d.Service, shop.GRPC, grpcPort))
	return d, nil
}

func (d *Demo) serve(name string, handler http.Handler, port net.Listener) {
	part := staunchhttp.Serve(d.Service, &http.Server{Handler: handler}, port)
	part.Name = name
	d.Parts = append(d.Parts, part)
}
