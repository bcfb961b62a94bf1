package app

import (
	"encoding/json"
	"log/slog"
	"net/http"

	"github.com/staunch/staunch"
	"github.com/staunch/staunch/boundary"
	"github.com/staunch/staunch/examples/shop/orders"
	"github.com/staunch/staunch/staunchhttp"
)

// api serves the shop as JSON. Its handlers only return their errors.
type api struct{ shop *orders.Shop }

func newHandler(svc *staunch.Service, shop *orders.Shop) http.Handler {
	a := api{shop}
	mux := http.NewServeMux()
	mux.Handle("GET /ready", staunchhttp.Readiness(svc))
	mux.Handle("GET /stock", staunchhttp.HandlerFunc(a.stock))
	mux.Handle("POST /orders", staunchhttp.HandlerFunc(a.checkout))
	mux.Handle("GET /orders/{id}", staunchhttp.HandlerFunc(a.order))
	mux.Handle("GET /orders/{id}/receipt", staunchhttp.HandlerFunc(a.receipt))
	return staunchhttp.Server(svc, mux, nil)
}

func (a api) stock(w http.ResponseWriter, _ *http.Request) error {
	return writeJSON(w, http.StatusOK, a.shop.Stock.Products())
}

func (a api) checkout(w http.ResponseWriter, r *http.Request) error {
	cart, err := staunchhttp.ReadJSON[orders.Cart](r)
	if err != nil {
		return err
	}
	order, err := a.shop.Checkout(r.Context(), cart)
	if err != nil {
		return err
	}
	w.Header().Set("Location", "/orders/"+order.ID)
	return writeJSON(w, http.StatusCreated, order)
}

func (a api) order(w http.ResponseWriter, r *http.Request) error {
	order, err := a.shop.Order(r.Context(), orderID(r))
	if err != nil {
		return err
	}
	return writeJSON(w, http.StatusOK, order)
}

func (a api) receipt(w http.ResponseWriter, r *http.Request) error {
	receipt, err := a.shop.Receipt(r.Context(), orderID(r))
	if err != nil {
		return err
	}
	return writeJSON(w, http.StatusOK, receipt)
}

// orderID returns the id in the path, and attaches it to the request's log record.
func orderID(r *http.Request) string {
	id := r.PathValue("id")
	boundary.Attach(r.Context(), slog.String("order_id", id))
	return id
}

func writeJSON(w http.ResponseWriter, status int, body any) error {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	return json.NewEncoder(w).Encode(body)
}
