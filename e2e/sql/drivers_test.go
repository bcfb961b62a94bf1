package sql_test

import (
	"context"
	"database/sql"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	_ "github.com/jackc/pgx/v5/stdlib"
	_ "github.com/lib/pq"
	_ "modernc.org/sqlite"
)

// session is what a pool and a transaction have in common, in either API.
type session struct {
	exec func(ctx context.Context, statement string) error
	scan func(ctx context.Context, query string, into any) error
}

type database struct {
	session
	begin func(ctx context.Context) (transaction, error)
}

type transaction struct {
	session
	commit, rollback func() error
}

type opener func(t *testing.T, address string) database

var postgresDrivers = map[string]opener{"pgx": native, "pgx-stdlib": standard("pgx"), "pq": standard("postgres")}

func standard(driver string) opener {
	return func(t *testing.T, address string) database {
		db, err := sql.Open(driver, address)
		must(t, err)
		t.Cleanup(func() { _ = db.Close() })
		return database{standardSession(db), func(ctx context.Context) (transaction, error) {
			tx, err := db.BeginTx(ctx, nil)
			return transaction{standardSession(tx), tx.Commit, tx.Rollback}, err
		}}
	}
}

func standardSession(s interface {
	ExecContext(context.Context, string, ...any) (sql.Result, error)
	QueryRowContext(context.Context, string, ...any) *sql.Row
}) session {
	return session{
		exec: func(ctx context.Context, statement string) error {
			_, err := s.ExecContext(ctx, statement)
			return err
		},
		scan: func(ctx context.Context, query string, into any) error {
			return s.QueryRowContext(ctx, query).Scan(into)
		},
	}
}

func native(t *testing.T, address string) database {
	pool, err := pgxpool.New(t.Context(), address)
	must(t, err)
	t.Cleanup(pool.Close)
	return database{nativeSession(pool), func(ctx context.Context) (transaction, error) {
		tx, err := pool.Begin(ctx)
		return transaction{nativeSession(tx), func() error { return tx.Commit(ctx) }, func() error { return tx.Rollback(ctx) }}, err
	}}
}

func nativeSession(s interface {
	Exec(context.Context, string, ...any) (pgconn.CommandTag, error)
	QueryRow(context.Context, string, ...any) pgx.Row
}) session {
	return session{
		exec: func(ctx context.Context, statement string) error {
			_, err := s.Exec(ctx, statement)
			return err
		},
		scan: func(ctx context.Context, query string, into any) error { return s.QueryRow(ctx, query).Scan(into) },
	}
}

// run executes statements that must succeed.
func (s session) run(t *testing.T, statements ...string) {
	t.Helper()
	for _, statement := range statements {
		must(t, s.exec(t.Context(), statement))
	}
}

func (s session) number(t *testing.T, query string) (n int) {
	t.Helper()
	must(t, s.scan(t.Context(), query, &n))
	return n
}

// start begins a transaction that lasts no longer than the test.
func (db database) start(t *testing.T, ctx context.Context, statements ...string) transaction {
	t.Helper()
	tx, err := db.begin(ctx)
	must(t, err)
	t.Cleanup(func() { _ = tx.rollback() })
	tx.run(t, statements...)
	return tx
}
