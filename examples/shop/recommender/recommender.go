// Package recommender plays the service that suggests products, and misbehaves
// on cue.
package recommender

import (
	"io"
	"net/http"

	"github.com/staunch/staunch/chaos"
	"github.com/staunch/staunch/examples/shop/faults"
)

const suggestions = `[{"sku":"teapot","reason":"Often bought with a mug."},{"sku":"mug","reason":"Popular this week."}]`

// Recommender is the service. The zero Recommender is healthy.
type Recommender struct {
	// Faults strike the next calls of /suggestions.
	Faults chaos.Script
}

// Handler serves /suggestions, and /faults for whoever runs the example.
func (r *Recommender) Handler() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /suggestions", chaos.Handler(&r.Faults, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, suggestions) // the client has gone
	})))
	mux.Handle("POST /faults", faults.Handler(&r.Faults))
	return http.MaxBytesHandler(mux, 1<<16)
}
