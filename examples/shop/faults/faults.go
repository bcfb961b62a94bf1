// Package faults lets whoever runs the example break a stand-in, by name.
package faults

import (
	"encoding/json"
	"fmt"
	"maps"
	"mime"
	"net/http"
	"slices"

	"github.com/staunch/staunch/chaos"
)

var byName = map[string]chaos.Fault{
	"none":          chaos.Pass(),
	"lose_response": chaos.LoseResponse(),
	"reset":         chaos.Reset(),
	"hang":          chaos.Hang(),
	"401":           chaos.Status(http.StatusUnauthorized).WithBody("merchant account suspended"),
	"500":           chaos.Status(http.StatusInternalServerError),
	"503":           chaos.Status(http.StatusServiceUnavailable),
}

// Names returns the faults that [Handler] knows.
func Names() []string { return slices.Sorted(maps.Keys(byName)) }

// Handler sets the script to the fault that a request names.
func Handler(script *chaos.Script) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		// A web page can post any other type to loopback without asking first.
		if media, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); media != "application/json" {
			http.Error(w, "send Content-Type: application/json", http.StatusUnsupportedMediaType)
			return
		}
		request := struct {
			Fault string `json:"fault"`
			Times int    `json:"times"`
		}{Times: 1}
		err := json.NewDecoder(r.Body).Decode(&request)
		fault, known := byName[request.Fault]
		if err != nil || !known || request.Times < 1 {
			http.Error(w, fmt.Sprintf(`send "fault", one of %q, and optionally "times", from 1`, Names()), http.StatusBadRequest)
			return
		}
		script.Set(fault.Times(request.Times))
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(request) // the client has gone
	}
}
