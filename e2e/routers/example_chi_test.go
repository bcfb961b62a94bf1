package routers_test

import (
	"fmt"
	"net/http"

	"github.com/go-chi/chi/v5"

	"github.com/staunch/staunch"
	"github.com/staunch/staunch/staunchhttp"
)

func protectChi(svc *staunch.Service, router *chi.Mux) http.Handler {
	router.NotFound(func(w http.ResponseWriter, r *http.Request) {
		staunchhttp.Error(w, r, staunchhttp.StatusError(404, nil))
	})
	router.MethodNotAllowed(func(w http.ResponseWriter, r *http.Request) {
		for _, method := range []string{"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"} {
			if router.Match(chi.NewRouteContext(), method, r.URL.Path) { // chi sets Allow only in its own handler
				w.Header().Add("Allow", method)
			}
		}
		staunchhttp.Error(w, r, staunchhttp.StatusError(405, nil))
	})
	return staunchhttp.Server(svc, router, nil)
}

func Example_chi() {
	svc := newService(quiet)

	router := chi.NewRouter()
	router.Method("GET", "/orders/{id}", staunchhttp.HandlerFunc(func(w http.ResponseWriter, r *http.Request) error {
		return fmt.Errorf("load order %s: %w", r.PathValue("id"), errNoOrder)
	}))
	handler := protectChi(svc, router)

	show(handler, "/orders/7")
	// Output: {"type":"about:blank","title":"Not Found","status":404,"detail":"No such order.","code":"order_not_found","kind":"not_found","retryable":false,"request_id":"r-1"}
}
