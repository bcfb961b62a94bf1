package sql_test

import (
	"context"
	"io"
	"testing"

	"github.com/staunch/staunch/sqlfault"
)

var schema = []string{
	"CREATE TABLE orders (id integer PRIMARY KEY, ref text UNIQUE, total integer NOT NULL DEFAULT 0)",
	"INSERT INTO orders (id, ref) VALUES (1, 'a'), (2, 'b')",
}

const (
	updateFirst  = "UPDATE orders SET total = total + 1 WHERE id = 1"
	updateSecond = "UPDATE orders SET total = total + 1 WHERE id = 2"
	firstTotal   = "SELECT total FROM orders WHERE id = 1"
)

type truncatedColumn struct{}

func (*truncatedColumn) Scan(any) error { return io.ErrUnexpectedEOF }

// testCommonCases provokes what every database has.
func testCommonCases(t *testing.T, db database) {
	ctx := t.Context()
	expect(t, db.scan(ctx, "SELECT id FROM orders WHERE id = 9", new(int)), notFound)
	expect(t, db.exec(ctx, "INSERT INTO orders (id) VALUES (1)"), exists)
	expect(t, db.exec(ctx, "INSERT INTO orders (id, ref) VALUES (3, 'a')"), exists)
	expect(t, db.exec(ctx, "INSERT INTO orders (id, total) VALUES (3, NULL)"), bug)
	expect(t, db.exec(ctx, "SELEKT"), bug)
	expect(t, db.scan(ctx, firstTotal, new(truncatedColumn)), bug)

	expectQuiet(t, func(ctx context.Context, hangUp func()) error {
		tx := db.start(t, ctx, updateFirst)
		hangUp()
		return sqlfault.Commit(ctx, tx.commit())
	})
}
