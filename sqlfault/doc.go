// Package sqlfault gives database errors their meaning, next to the query.
//
// Only the code that ran a query knows whether "no rows" is a missing order or
// a broken invariant, so no catalog maps it. And only that code knows that a
// connection was lost during COMMIT, where a retry may write twice. It says
// both with [Translate] and [Commit]; deadlocks, locks, shutdowns and the like
// are recognised on the way.
//
// The package knows database/sql, pgx, lib/pq, modernc.org/sqlite and
// mattn/go-sqlite3 without importing a driver. An error that it does not know
// is left to the catalog, and the driver's error always stays in the chain.
package sqlfault
