// Package boundary runs one unit of work: a request, a job, a message.
//
// Below a boundary, code wraps errors and returns them. The boundary gives the
// work a correlation id, recovers a panic with its stack, classifies the error
// and writes the one log record about it. Boundaries nest: the innermost one
// logs, and those around it see that it did.
//
// A recover works only on its own goroutine, so [Boundary.Go],
// [Boundary.Group] and [Loop] give goroutines and workers a boundary too.
package boundary
