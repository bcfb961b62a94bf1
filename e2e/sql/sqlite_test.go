package sql_test

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"path/filepath"
	"testing"

	"modernc.org/sqlite"

	"github.com/staunch/staunch/fault"
	"github.com/staunch/staunch/internal/testkit"
	"github.com/staunch/staunch/sqlfault"
)

func openSQLite(t *testing.T, options string) database {
	db := standard("sqlite")(t, "file:"+filepath.Join(t.TempDir(), "shop.db")+"?"+options)
	db.run(t, schema...)
	return db
}

const wal = "_pragma=journal_mode(WAL)"

func TestSQLiteCommonCases(t *testing.T) { testCommonCases(t, openSQLite(t, wal)) }

func TestSQLiteSecondWriterIsBusy(t *testing.T) {
	db := openSQLite(t, wal)
	db.start(t, t.Context(), updateFirst)
	expect(t, db.exec(t.Context(), updateSecond), busy)
}

func TestSQLiteLockedTableIsBusy(t *testing.T) {
	db, err := sql.Open("sqlite", ":memory:")
	must(t, err)
	defer db.Close() //nolint:errcheck // nothing is stored
	tx, err := db.BeginTx(t.Context(), nil)
	must(t, err)
	standardSession(tx).run(t, schema...)
	rows, err := tx.Query("SELECT id FROM orders")
	must(t, err)
	rows.Next()
	_, err = tx.Exec("DROP TABLE orders")
	expect(t, err, busy)
	must(t, tx.Rollback())
}

func TestSQLiteStaleSnapshotIsAConflict(t *testing.T) {
	db := openSQLite(t, wal)
	tx := db.start(t, t.Context())
	tx.number(t, firstTotal)
	db.run(t, updateFirst)
	expect(t, tx.exec(t.Context(), updateFirst), conflict)
}

func TestSQLiteBusyCommitWritesNothing(t *testing.T) {
	db := openSQLite(t, "_pragma=journal_mode(DELETE)")
	reader := db.start(t, t.Context())
	reader.number(t, firstTotal)
	expect(t, sqlfault.Commit(t.Context(), db.start(t, t.Context(), updateFirst).commit()), busy)
	must(t, reader.rollback())
	if total := db.number(t, firstTotal); total != 0 {
		t.Errorf("the total is %d", total)
	}
}

func TestSQLiteFullDatabaseIsAFailure(t *testing.T) {
	db := openSQLite(t, "_pragma=max_page_count(8)")
	err := db.exec(t.Context(), "INSERT INTO orders (ref) VALUES (zeroblob(100000))")
	expect(t, err, verdict{"dependency_failed", true, fault.MayHaveApplied})
}

// hangUpFromSQL is what the SQL function hang_up calls.
var hangUpFromSQL func()

func init() {
	sqlite.MustRegisterScalarFunction("hang_up", 0, func(*sqlite.FunctionContext, []driver.Value) (driver.Value, error) {
		hangUpFromSQL()
		return int64(1), nil
	})
}

func TestSQLiteInterruptByTheCallerIsQuiet(t *testing.T) {
	db := openSQLite(t, wal)
	expectQuiet(t, func(ctx context.Context, hangUp func()) error {
		hangUpFromSQL = hangUp
		return db.exec(ctx, "WITH RECURSIVE n(i) AS (SELECT hang_up() UNION ALL SELECT i + 1 FROM n WHERE i < 1e8) SELECT count(*) FROM n")
	})
}

func TestATransactionThatItsCallerEndedIsQuiet(t *testing.T) {
	db := openSQLite(t, wal)
	expectQuiet(t, func(ctx context.Context, hangUp func()) error {
		tx := db.start(t, ctx, updateFirst)
		hangUp()
		// database/sql rolls back on a goroutine of its own.
		if !testkit.Eventually(func() bool { return errors.Is(tx.commit(), sql.ErrTxDone) }) {
			t.Error("the transaction is still open")
		}
		return sqlfault.Commit(ctx, tx.commit())
	})
}
