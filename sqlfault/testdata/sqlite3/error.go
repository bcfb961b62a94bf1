// Package sqlite3 has the shape of mattn/go-sqlite3's error.
package sqlite3

type Error struct{ Code, ExtendedCode int }

func (Error) Error() string { return "sqlite3 failed" }
