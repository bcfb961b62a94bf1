package provider

import (
	"encoding/json"
	"fmt"
	"maps"
	"mime"
	"net/http"
	"slices"

	"github.com/staunch/staunch/chaos"
)

var faults = map[string]chaos.Fault{
	"none":          chaos.Pass(),
	"lose_response": chaos.LoseResponse(),
	"reset":         chaos.Reset(),
	"hang":          chaos.Hang(),
	"401":           chaos.Status(http.StatusUnauthorized).WithBody("merchant account suspended"),
	"500":           chaos.Status(http.StatusInternalServerError),
	"503":           chaos.Status(http.StatusServiceUnavailable),
}

// FaultNames returns the faults that POST /faults knows.
func FaultNames() []string { return slices.Sorted(maps.Keys(faults)) }

func (p *Provider) setFaults(w http.ResponseWriter, r *http.Request) {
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
	fault, known := faults[request.Fault]
	if err != nil || !known || request.Times < 1 {
		http.Error(w, fmt.Sprintf(`send "fault", one of %q, and optionally "times", from 1`, FaultNames()), http.StatusBadRequest)
		return
	}
	p.Faults.Set(fault.Times(request.Times))
	answer(w, http.StatusOK, request)
}
