package staunchhttp_test

import (
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"

	"github.com/staunch/staunch"
	"github.com/staunch/staunch/fault"
	"github.com/staunch/staunch/staunchhttp"
)

func ExampleDictionary() {
	catalog, err := fault.NewCatalog(fault.Config{TypeBase: "https://api.example.com/errors/"})
	if err != nil {
		log.Fatal(err)
	}
	svc, err := staunch.New(staunch.Config{Name: "shop", Errors: catalog})
	if err != nil {
		log.Fatal(err)
	}
	mux := http.NewServeMux()
	mux.Handle("GET /errors/", staunchhttp.Dictionary(svc))

	page := httptest.NewRecorder()
	mux.ServeHTTP(page, httptest.NewRequest(http.MethodGet, catalog.Type("timeout"), nil))
	fmt.Println(page.Code, page.Header().Get("Content-Type"))
	// Output: 200 text/html; charset=utf-8
}
