// Package provider plays another company's payment API. It keeps its own
// ledger, honours no idempotency key, and misbehaves on cue.
package provider

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"sync"

	"github.com/staunch/staunch/chaos"
	"github.com/staunch/staunch/examples/shop/faults"
)

// DeclinedCard is the one card that the provider declines.
const DeclinedCard = "declined"

// Charge is one line of the ledger: money that was taken.
type Charge struct {
	ID        string `json:"id"`
	Reference string `json:"reference"`
	Cents     int    `json:"cents"`
}

// Provider is the payment API.
type Provider struct {
	// Key is the bearer token that the API asks for.
	Key string
	// Faults strike the next calls under /charges.
	Faults chaos.Script

	mu     sync.Mutex
	ledger []Charge
}

// Handler serves the API, and beside it /ledger and /faults, which are for
// whoever runs the example and never fail.
func (p *Provider) Handler() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("POST /charges", p.api(p.charge))
	mux.Handle("GET /charges/{reference}", p.api(p.find))
	mux.Handle("POST /faults", faults.Handler(&p.Faults))
	mux.HandleFunc("GET /ledger", func(w http.ResponseWriter, _ *http.Request) {
		answer(w, http.StatusOK, p.Ledger())
	})
	return http.MaxBytesHandler(mux, 1<<16)
}

// Ledger returns every charge so far.
func (p *Provider) Ledger() []Charge {
	p.mu.Lock()
	defer p.mu.Unlock()
	return append([]Charge{}, p.ledger...)
}

func (p *Provider) api(next http.HandlerFunc) http.Handler {
	return chaos.Handler(&p.Faults, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+p.Key {
			http.Error(w, "unknown merchant", http.StatusUnauthorized)
			return
		}
		next(w, r)
	}))
}

func (p *Provider) charge(w http.ResponseWriter, r *http.Request) {
	var request struct {
		Reference, Card string
		Cents           int
	}
	if err := json.NewDecoder(r.Body).Decode(&request); err != nil || request.Cents < 1 {
		http.Error(w, "malformed charge", http.StatusBadRequest)
		return
	}
	if request.Card == DeclinedCard {
		http.Error(w, "issuer says do not honour", http.StatusPaymentRequired)
		return
	}
	p.mu.Lock()
	charge := Charge{ID: fmt.Sprint("ch_", len(p.ledger)+1), Reference: request.Reference, Cents: request.Cents}
	p.ledger = append(p.ledger, charge)
	p.mu.Unlock()
	answer(w, http.StatusCreated, charge)
}

func (p *Provider) find(w http.ResponseWriter, r *http.Request) {
	ledger := p.Ledger()
	i := slices.IndexFunc(ledger, func(c Charge) bool { return c.Reference == r.PathValue("reference") })
	if i < 0 {
		http.Error(w, "no such charge", http.StatusNotFound)
		return
	}
	answer(w, http.StatusOK, ledger[i])
}

func answer(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // the client has gone
}
