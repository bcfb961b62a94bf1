// Package app wires the shop's domain to Staunch: one catalog of errors, a
// guard for each dependency, and a file for each transport.
package app

import (
	"log/slog"
	"net/http"

	"google.golang.org/grpc"

	"github.com/staunch/staunch"
	"github.com/staunch/staunch/examples/shop/orders"
	"github.com/staunch/staunch/examples/shop/payments"
	"github.com/staunch/staunch/examples/shop/recommendations"
	"github.com/staunch/staunch/examples/shop/session"
)

// Config is what the shop needs from its surroundings.
type Config struct {
	Logger          *slog.Logger
	Stock           *orders.Stock
	Store           orders.Store
	Payments        payments.Config
	Recommendations recommendations.Config
}

// App is the shop, ready to be served.
type App struct {
	Service *staunch.Service
	Handler http.Handler
	GRPC    *grpc.Server
}

// New builds the shop.
func New(config Config) (*App, error) {
	catalog, err := Catalog()
	if err != nil {
		return nil, err
	}
	svc, err := staunch.New(staunch.Config{Name: "shop", Version: "dev", Environment: "demo", Errors: catalog, Logger: config.Logger})
	if err != nil {
		return nil, err
	}
	provider, err := payments.New(svc, config.Payments)
	if err != nil {
		return nil, err
	}
	recommender, err := recommendations.New(svc, config.Recommendations)
	if err != nil {
		return nil, err
	}
	shop := &orders.Shop{Stock: config.Stock, Store: config.Store, Payments: provider}
	sessions := new(session.Store)
	return &App{Service: svc, Handler: newHandler(svc, api{shop, sessions, recommender}), GRPC: newGRPC(svc, shop, sessions)}, nil
}
