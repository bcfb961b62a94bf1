// Package observe is the one interface through which every part of Staunch
// reports what happened, for metrics, alerts and tests.
package observe

import (
	"context"
	"time"

	"github.com/staunch/staunch/fault"
)

// Observer receives events on the goroutine where they happen, with no lock
// held. It must be quick, and safe for concurrent use.
type Observer interface {
	Observe(ctx context.Context, event Event)
}

// Func is an [Observer] made of a function.
type Func func(ctx context.Context, event Event)

// Observe calls f.
func (f Func) Observe(ctx context.Context, event Event) { f(ctx, event) }

// Type says what an event is about.
type Type uint8

// The types of event.
const (
	// Work: a request, job or other unit of work ended.
	Work Type = iota + 1
	// Call: a guarded call ended, with all its attempts.
	Call
	// Attempt: one attempt of a guarded call ended.
	Attempt
	// Breaker: a breaker changed state. One breaker's changes come in order.
	Breaker
	// Fallback: a failure was absorbed. Verdict is that failure's.
	Fallback
	// Feature: a feature went off or on.
	Feature
	// Shedding: the adaptive limit began to refuse requests, or was lifted.
	Shedding
)

// Event is one thing that happened. It holds no error text, so no secret.
type Event struct {
	Type Type
	// Name is the operation for Work, the name of a Feature, and
	// the dependency otherwise.
	Name string
	// Host is set where a dependency's hosts are told apart.
	Host string
	// Verdict is zero for a success.
	Verdict  fault.Verdict
	Duration time.Duration
	// Attempts is the number of an Attempt, from 1, or how many a Call made.
	Attempts int
	// State is a breaker's new state: "closed", "open" or "half-open"; or a
	// feature's or Shedding's: "on" or "off"; or where a Fallback's value came from.
	State string
	// Hedge says that the Attempt ran beside another.
	Hedge bool
	// Nested says that the Work ran inside other work.
	Nested bool
	// Panicked says that the Work ended in a panic.
	Panicked bool
}
