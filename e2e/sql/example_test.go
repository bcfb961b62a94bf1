package sql_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log"

	"github.com/staunch/staunch"
	"github.com/staunch/staunch/fault"
	"github.com/staunch/staunch/guard"
	"github.com/staunch/staunch/sqlfault"
)

var (
	ErrNotFound = errors.New("no such order")
	ErrExists   = errors.New("order exists")
)

func total(ctx context.Context, db *sql.DB, id int) (cents int, err error) {
	err = db.QueryRowContext(ctx, "SELECT total FROM orders WHERE id = $1", id).Scan(&cents)
	return cents, sqlfault.Translate(ctx, err, sqlfault.Meanings{NoRows: ErrNotFound})
}

func place(ctx context.Context, db *sql.DB, ref string) (id int, err error) {
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return 0, sqlfault.Translate(ctx, err, sqlfault.Meanings{})
	}
	defer func() { _ = tx.Rollback() }()
	err = tx.QueryRowContext(ctx, "INSERT INTO orders (ref) VALUES ($1) RETURNING id", ref).Scan(&id)
	if err != nil {
		return 0, sqlfault.Translate(ctx, err, sqlfault.Meanings{Duplicate: ErrExists})
	}
	return id, sqlfault.Commit(ctx, tx.Commit())
}

func Example() {
	ctx := context.Background()
	svc := orExit(staunch.New(staunch.Config{Name: "shop"}))
	database := orExit(svc.Guard("database", guard.Policy{}))
	db := orExit(sql.Open("sqlite", ":memory:"))
	defer db.Close() //nolint:errcheck // nothing is stored
	orExit(db.Exec(schema[0]))

	id, err := guard.Call(ctx, database, func(ctx context.Context) (int, error) {
		id, err := place(ctx, db, "A-17")
		return id, fault.FirstCall(err)
	})
	fmt.Println(id, err)

	_, err = place(ctx, db, "A-17")
	fmt.Println(errors.Is(err, ErrExists))
	_, err = total(ctx, db, 9)
	fmt.Println(err)
	// Output:
	// 1 <nil>
	// true
	// no such order: sql: no rows in result set
}

func orExit[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}
