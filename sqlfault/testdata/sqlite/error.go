// Package sqlite has the shape of modernc.org/sqlite's error.
package sqlite

type Error struct{ Result int }

func (e *Error) Error() string { return "sqlite failed" }
func (e *Error) Code() int     { return e.Result }
