// Package web is the shop's page: three files, with no build step and nothing
// from outside.
package web

import (
	"embed"
	"net/http"
)

//go:embed index.html shop.css shop.js
var files embed.FS

// Mount gives each file a route of its own, so that any other path is still
// answered from the catalog.
func Mount(mux *http.ServeMux) {
	server := http.FileServerFS(files)
	for _, path := range []string{"/{$}", "/shop.css", "/shop.js"} {
		mux.HandleFunc("GET "+path, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Security-Policy", "default-src 'self'; img-src data:; frame-ancestors 'none'")
			server.ServeHTTP(w, r)
		})
	}
}
