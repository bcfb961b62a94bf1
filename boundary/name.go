package boundary

import "context"

// identity is what a unit is called, and what is remembered under that name.
type identity struct {
	name      string
	operation *operation
}

func (b *Boundary) identify(name string) identity { return identity{name, b.operations.get(b, name)} }

func (u *unit) identity() *identity {
	if renamed := u.renamed.Load(); renamed != nil {
		return renamed
	}
	return &u.begunAs
}

// Operation returns the name of the current unit of work, or "".
func Operation(ctx context.Context) string {
	if u := unitOf(ctx); u != nil {
		return u.identity().name
	}
	return ""
}

// Rename gives the current unit of work a name that was not known when it began,
// such as a request's route. Like any operation's, it names a kind of work and is
// never made from input. For "", or outside any unit of work, it does nothing.
func Rename(ctx context.Context, operation string) {
	if u := unitOf(ctx); u != nil && operation != "" {
		u.renamed.Store(new(u.boundary.identify(operation)))
	}
}
