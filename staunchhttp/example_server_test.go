package staunchhttp_test

import (
	"errors"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/staunch/staunch"
	"github.com/staunch/staunch/fault"
	"github.com/staunch/staunch/staunchhttp"
)

func ExampleServer() {
	errNoOrder := errors.New("no such order")
	catalog, err := fault.NewCatalog(fault.Config{Rules: []fault.Rule{
		fault.Is(errNoOrder, fault.Entry{Code: "order_not_found", Kind: fault.NotFound, Message: "No such order."}),
	}})
	if err != nil {
		log.Fatal(err)
	}
	svc, err := staunch.New(staunch.Config{Name: "shop", Errors: catalog})
	if err != nil {
		log.Fatal(err)
	}

	mux := http.NewServeMux()
	mux.Handle("GET /orders/{id}", staunchhttp.HandlerFunc(func(w http.ResponseWriter, r *http.Request) error {
		return fmt.Errorf("load order %s: %w", r.PathValue("id"), errNoOrder)
	}))
	handler := staunchhttp.Server(svc, mux, nil)

	w, r := httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, "/orders/7", nil)
	r.Header.Set("X-Request-Id", "r-1")
	handler.ServeHTTP(w, r)
	fmt.Print(w.Body)
	// Output:
	// {"type":"about:blank","title":"Not Found","status":404,"detail":"No such order.","code":"order_not_found","kind":"not_found","retryable":false,"request_id":"r-1"}
}

func ExampleReadJSON() {
	type order struct {
		Item     string `json:"item"`
		Quantity int    `json:"quantity"`
	}
	r := httptest.NewRequest(http.MethodPost, "/orders", strings.NewReader(`{"item": 7, "quantity": null, "gift": true}`))
	_, err := staunchhttp.ReadJSON[order](r)

	var catalog *fault.Catalog
	for _, field := range catalog.Classify(r.Context(), err).Fields {
		fmt.Println(field.Path, field.Code)
	}
	// Output:
	// item wrong_type
	// quantity null
}

func ExampleServe() {
	svc, err := staunch.New(staunch.Config{Name: "shop"})
	if err != nil {
		log.Fatal(err)
	}
	mux := http.NewServeMux()
	mux.Handle("GET /ready", staunchhttp.Readiness(svc))
	server := &http.Server{Addr: "127.0.0.1:8080", Handler: staunchhttp.Server(svc, mux, nil)}
	svc.Main(staunchhttp.Serve(svc, server, nil))
}
