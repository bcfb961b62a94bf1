package app

import (
	"encoding/json"
	"net/http"
	"strconv"

	"github.com/staunch/staunch"
	"github.com/staunch/staunch/examples/shop/orders"
	"github.com/staunch/staunch/examples/shop/recommendations"
	"github.com/staunch/staunch/examples/shop/session"
	"github.com/staunch/staunch/examples/shop/web"
	"github.com/staunch/staunch/fault"
	"github.com/staunch/staunch/shed"
	"github.com/staunch/staunch/staunchhttp"
)

// api serves the shop as JSON. Its handlers only return their errors.
type api struct {
	shop        *orders.Shop
	sessions    *session.Store
	recommender *recommendations.Client
}

func newHandler(svc *staunch.Service, a api) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /ready", staunchhttp.Readiness(svc))
	web.Mount(mux)
	mux.Handle("GET "+errorPages, staunchhttp.Dictionary(svc))
	mux.Handle("POST /session", staunchhttp.HandlerFunc(a.signIn))
	mux.HandleFunc("DELETE /session", a.expire)
	mux.Handle("GET /stock", staunchhttp.HandlerFunc(a.stock))
	mux.Handle("GET /recommendations", staunchhttp.HandlerFunc(a.recommend))
	mux.Handle("POST /orders", staunchhttp.HandlerFunc(a.checkout))
	mux.Handle("GET /orders/{id}", staunchhttp.HandlerFunc(a.order))
	mux.Handle("GET /orders/{id}/receipt", staunchhttp.HandlerFunc(a.receipt))
	return staunchhttp.Server(svc, mux, &staunchhttp.Options{Criticality: rank})
}

// rank says what goes first under overload, and what last.
func rank(r *http.Request) shed.Criticality {
	switch r.URL.Path {
	case "/orders":
		return shed.CriticalPlus
	case "/recommendations":
		return shed.Sheddable
	default:
		return shed.Critical
	}
}

func (a api) recommend(w http.ResponseWriter, r *http.Request) error {
	result, err := a.recommender.Suggest(r.Context())
	if err != nil {
		return err
	}
	return writeJSON(w, http.StatusOK, map[string]any{"items": result.Value, "source": result.Source.String()})
}

func (a api) stock(w http.ResponseWriter, _ *http.Request) error {
	return writeJSON(w, http.StatusOK, a.shop.Stock.Products())
}

func (a api) checkout(w http.ResponseWriter, r *http.Request) error {
	if err := a.admit(r); err != nil {
		w.Header().Set("WWW-Authenticate", "Bearer")
		return err
	}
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

// admit checks the buyer, and that a checkout which the page has numbered is new.
func (a api) admit(r *http.Request) error {
	token, header := bearerToken(r.Header["Authorization"]), r.Header.Get("Checkout-Number")
	if err := a.sessions.CheckBuyer(token); err != nil || header == "" {
		return err
	}
	number, err := strconv.Atoi(header)
	if err != nil || number < 1 {
		return fault.Fields{{Path: "Checkout-Number", Code: "invalid", Message: "Must be a whole number, from 1."}}.Err()
	}
	return a.sessions.ClaimCheckout(token, number)
}

func (a api) order(w http.ResponseWriter, r *http.Request) error {
	order, err := a.shop.Order(r.Context(), noteOrder(r.Context(), r.PathValue("id")))
	if err != nil {
		return err
	}
	return writeJSON(w, http.StatusOK, order)
}

func (a api) receipt(w http.ResponseWriter, r *http.Request) error {
	receipt, err := a.shop.Receipt(r.Context(), noteOrder(r.Context(), r.PathValue("id")))
	if err != nil {
		return err
	}
	return writeJSON(w, http.StatusOK, receipt)
}

type signInRequest struct {
	Role session.Role `json:"role"`
}

func (s signInRequest) Validate() error {
	var problems fault.Fields
	if s.Role != session.Customer && s.Role != session.Visitor {
		problems.Add("role", "unknown", "Must be customer or visitor.")
	}
	return problems.Err()
}

func (a api) signIn(w http.ResponseWriter, r *http.Request) error {
	request, err := staunchhttp.ReadJSON[signInRequest](r)
	if err != nil {
		return err
	}
	return writeJSON(w, http.StatusCreated, map[string]any{"role": request.Role, "token": a.sessions.SignIn(request.Role)})
}

func (a api) expire(w http.ResponseWriter, r *http.Request) {
	a.sessions.Expire(bearerToken(r.Header["Authorization"]))
	w.WriteHeader(http.StatusNoContent)
}

func writeJSON(w http.ResponseWriter, status int, body any) error {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	return json.NewEncoder(w).Encode(body)
}
