// Package contract checks what must be true if the program is right.
//
// Input from outside is validated, and bad input is an ordinary error. Past that
// point, a condition that fails proves a bug, and going on would spread it. So a
// check here panics with a [ViolationError], which the nearest boundary logs as a
// bug with its place, failing that unit of work alone. [Corrupt] is for when
// the damage is shared, and the process must go.
//
// The checks are always on, and allocate nothing while they hold.
package contract
