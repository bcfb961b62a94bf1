package shed_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/staunch/staunch"
	"github.com/staunch/staunch/shed"
	"github.com/staunch/staunch/staunchhttp"
)

func ExampleCriticality() {
	svc := must(staunch.New(staunch.Config{Name: "shop"}))
	mux := http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { fmt.Println(shed.CriticalityOf(r.Context())) })

	handler := staunchhttp.Server(svc, mux, &staunchhttp.Options{
		Criticality: func(r *http.Request) shed.Criticality {
			if strings.HasPrefix(r.URL.Path, "/reports/") {
				return shed.Sheddable
			}
			return shed.Critical
		},
	})

	handler.ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, "/reports/sales", nil))
	// Output: SHEDDABLE
}

func ExampleRateLimit() {
	svc := must(staunch.New(staunch.Config{Name: "shop"}))
	tenantOf := func(*http.Request) string { return "acme" }

	perTenant, err := shed.NewRateLimit(shed.Rate{PerSecond: 1.0 / 60, Burst: 2})
	if err != nil {
		panic(err)
	}
	export := staunchhttp.HandlerFunc(func(w http.ResponseWriter, r *http.Request) error {
		if err := perTenant.Allow(tenantOf(r)); err != nil {
			return err // 429 rate_limited, with Retry-After
		}
		w.WriteHeader(http.StatusAccepted)
		return nil
	})

	for range 3 {
		w := httptest.NewRecorder()
		staunchhttp.Server(svc, export, nil).ServeHTTP(w, httptest.NewRequest(http.MethodPost, "/export", nil))
		fmt.Println(w.Code)
	}
	// Output:
	// 202
	// 202
	// 429
}
