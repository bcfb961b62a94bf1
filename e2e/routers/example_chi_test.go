package routers_test

import (
	"cmp"
	"fmt"
	"net/http"

	"github.com/go-chi/chi/v5"

	"github.com/staunch/staunch"
	"github.com/staunch/staunch/staunchhttp"
)

func protectChi(svc *staunch.Service, router *chi.Mux) http.Handler {
	find := func(method string, r *http.Request) string {
		return router.Find(chi.NewRouteContext(), method, cmp.Or(r.URL.RawPath, r.URL.Path))
	}
	router.NotFound(func(w http.ResponseWriter, r *http.Request) { staunchhttp.Error(w, r, errNoRoute) })
	router.MethodNotAllowed(func(w http.ResponseWriter, r *http.Request) {
		for _, method := range []string{"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"} {
			if find(method, r) != "" { // chi sets Allow only in its own handler
				w.Header().Add("Allow", method)
			}
		}
		staunchhttp.Error(w, r, errWrongMethod)
	})
	return staunchhttp.Server(svc, router, &staunchhttp.Options{Route: func(r *http.Request) string {
		if pattern := find(r.Method, r); pattern != "" {
			return r.Method + " " + pattern
		}
		return ""
	}})
}

func Example_chi() {
	svc := newService(quiet, routerRules)

	router := chi.NewRouter()
	router.Method("GET", "/orders/{id}", staunchhttp.HandlerFunc(func(w http.ResponseWriter, r *http.Request) error {
		return fmt.Errorf("load order %s: %w", r.PathValue("id"), errNoOrder)
	}))
	handler := protectChi(svc, router)

	show(handler, "/orders/7")
	// Output: {"type":"about:blank","title":"Not Found","status":404,"detail":"No such order.","code":"order_not_found","kind":"not_found","retryable":false,"request_id":"r-1"}
}
