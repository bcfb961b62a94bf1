package routers_test

import (
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"

	"github.com/staunch/staunch"
	"github.com/staunch/staunch/fault"
)

var errNoOrder = errors.New("no row in orders")

func newService(config staunch.Config) *staunch.Service {
	noOrder := fault.Is(errNoOrder, fault.Entry{Code: "order_not_found", Kind: fault.NotFound, Message: "No such order."})
	catalog, err := fault.NewCatalog(fault.Config{Rules: []fault.Rule{noOrder}})
	if err != nil {
		panic(err)
	}
	config.Name, config.Errors = "shop", catalog
	svc, err := staunch.New(config)
	if err != nil {
		panic(err)
	}
	return svc
}

var quiet = staunch.Config{Logger: slog.New(slog.DiscardHandler)}

func show(handler http.Handler, path string) {
	w, r := httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, path, nil)
	r.Header.Set("X-Request-Id", "r-1")
	handler.ServeHTTP(w, r)
	fmt.Print(w.Body)
}
