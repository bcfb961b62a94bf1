package shed

import (
	"context"

	"github.com/staunch/staunch/internal/scope"
)

// Criticality ranks work. Under overload the lowest is refused first.
type Criticality int8

// The ranks. The zero value is Critical.
const (
	Sheddable     Criticality = iota - 2 // often unavailable, and nobody minds
	SheddablePlus                        // can wait and try again, as a batch job can
	Critical                             // a user is waiting
	CriticalPlus                         // the last to go
)

// String returns the rank's name on the wire, such as "SHEDDABLE_PLUS".
func (c Criticality) String() string { return scope.CriticalityName(int8(c)) }

// WithCriticality ranks the calls that are made under ctx.
func WithCriticality(ctx context.Context, c Criticality) context.Context {
	return scope.WithCriticality(ctx, int8(min(max(c, Sheddable), CriticalPlus)))
}

// CriticalityOf returns the rank of the work that ctx belongs to: the one given
// to [WithCriticality], or else its request's.
func CriticalityOf(ctx context.Context) Criticality { return Criticality(scope.Criticality(ctx)) }

const ranks = int(CriticalPlus-Sheddable) + 1

func (c Criticality) rank() int { return int(c - Sheddable) }
