package scope

import (
	"context"
	"strings"
)

// Criticalities count from the default, so that zero is CRITICAL.
const lowestCriticality = -2

var criticalityNames = [...]string{"SHEDDABLE", "SHEDDABLE_PLUS", "CRITICAL", "CRITICAL_PLUS"}

// Criticalities is how many there are.
const Criticalities = len(criticalityNames)

// CriticalityRank numbers the criticalities from zero.
func CriticalityRank(c int8) int { return min(max(int(c)-lowestCriticality, 0), Criticalities-1) }

// CriticalityName returns the name on the wire.
func CriticalityName(c int8) string { return criticalityNames[CriticalityRank(c)] }

// AcceptCriticality returns a request's criticality, given the server's own for
// it and what the caller asked for. Only a trusted caller may raise it.
func AcceptCriticality(own int8, asked string, trusted func() bool) int8 {
	own = int8(CriticalityRank(own) + lowestCriticality)
	if asked == "" {
		return own
	}
	for rank, name := range criticalityNames {
		if c := int8(rank + lowestCriticality); strings.EqualFold(strings.ReplaceAll(asked, "-", "_"), name) && (c <= own || trusted()) {
			return c
		}
	}
	return own
}

type criticalityKey struct{}

// WithCriticality overrides the request's criticality.
func WithCriticality(ctx context.Context, c int8) context.Context {
	return context.WithValue(ctx, criticalityKey{}, c)
}

// Criticality returns that of the work that ctx belongs to.
func Criticality(ctx context.Context) int8 {
	if c, ok := ctx.Value(criticalityKey{}).(int8); ok {
		return c
	}
	if request := From(ctx); request != nil {
		return request.Criticality
	}
	return 0
}
