// Command quickstart is the program in the README.
package main

import (
	"errors"
	"fmt"
	"log"
	"net/http"

	"github.com/staunch/staunch"
	"github.com/staunch/staunch/fault"
	"github.com/staunch/staunch/guard"
	"github.com/staunch/staunch/staunchhttp"
)

var errNoOrder = errors.New("no such order")

func main() {
	catalog, err := fault.NewCatalog(fault.Config{Rules: []fault.Rule{
		fault.Is(errNoOrder, fault.Entry{Code: "order_not_found", Kind: fault.NotFound, Message: "No such order."}),
	}})
	check(err)
	svc, err := staunch.New(staunch.Config{Name: "shop", Errors: catalog})
	check(err)
	ledger, err := svc.Guard("ledger", guard.Policy{}) // timeouts, retries, budget, breaker, bulkhead
	check(err)
	client := &http.Client{Transport: staunchhttp.Transport(ledger, nil)}

	mux := http.NewServeMux()
	mux.Handle("GET /orders/{id}", staunchhttp.HandlerFunc(func(w http.ResponseWriter, r *http.Request) error {
		if r.PathValue("id") != "1" {
			return errNoOrder // 404 order_not_found
		}
		total, err := staunchhttp.CallJSON[int](r.Context(), client, staunchhttp.Request{URL: "http://127.0.0.1:8081/total"})
		if err != nil {
			return fmt.Errorf("read total: %w", err) // a safe 5xx, and one redacted log record
		}
		_, err = fmt.Fprintln(w, total)
		return err
	}))
	server := &http.Server{Addr: "127.0.0.1:8080", Handler: staunchhttp.Server(svc, mux, nil)}
	svc.Main(staunchhttp.Serve(svc, server, nil)) // sheds overload, drains on SIGTERM
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
