package staunchhttp_test

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/staunch/staunch"
	"github.com/staunch/staunch/staunchhttp"
)

func BenchmarkServerSuccess(b *testing.B) {
	svc, err := staunch.New(staunch.Config{Name: "shop"})
	serverCheck(b, err)
	mux := http.NewServeMux()
	mux.Handle("GET /orders", serverReturning(nil))
	handler := staunchhttp.Server(svc, mux, nil)
	w, r := httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, "/orders", nil)
	r.Header.Set("X-Request-Id", "s47ss43v3weh02jmf7vb")
	r.Header.Set("Request-Timeout-Ms", "5000")
	b.ReportAllocs()
	for b.Loop() {
		handler.ServeHTTP(w, r)
	}
}
