package sql_test

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/staunch/staunch/e2e/internal/postgres"
	"github.com/staunch/staunch/fault"
	"github.com/staunch/staunch/guard"
	"github.com/staunch/staunch/internal/testkit"
	"github.com/staunch/staunch/sqlfault"
)

// shop is a fresh database with the schema, through one driver.
type shop struct {
	database
	driver  string
	address url.URL
}

func newShop(t *testing.T, server *postgres.Server, driver string) shop {
	s := shop{driver: driver, address: server.NewDatabase(t)}
	s.database = s.open(t)
	s.run(t, schema...)
	return s
}

func (s shop) open(t *testing.T) database { return postgresDrivers[s.driver](t, s.address.String()) }

// ended is the verdict on a session that the server ends; pq hides the reason.
func (s shop) ended() verdict {
	if s.driver == "pq" {
		return lost
	}
	return shutDown
}

// sleep returns once a long statement is running; its error comes later.
func (s shop) sleep(t *testing.T, ctx context.Context) <-chan error {
	tx := s.start(t, ctx)
	result := make(chan error, 1)
	go func() { result <- tx.exec(ctx, "SELECT pg_sleep(30)") }()
	if !testkit.Eventually(func() bool { return s.number(t, "SELECT count(*) "+sleepers) == 1 }) {
		t.Fatal("the statement did not start")
	}
	return result
}

const (
	sleepers     = "FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND datname = current_database()"
	serializable = "SET TRANSACTION ISOLATION LEVEL SERIALIZABLE"
)

func TestPostgres(t *testing.T) {
	server := postgres.Start(t)
	for name, test := range map[string]func(*testing.T, shop){
		"common cases":                       func(t *testing.T, s shop) { testCommonCases(t, s.database) },
		"a deferred duplicate has a meaning": deferredDuplicate,
		"write skew fails the commit":        writeSkew,
		"a conflict repeats under FirstCall": conflictRepeats,
		"a deadlock is a conflict":           deadlock,
		"a held lock is a conflict":          heldLock,
		"a swallowed error is a bug":         swallowedError,
		"statement_timeout is a timeout":     statementTimeout,
		"an idle transaction is rolled back": idleTransaction,
		"a caller who hangs up is quiet":     callerHangsUp,
		"too many connections is busy":       tooManyConnections,
		"a failed login logs no password":    failedLogin,
		"a cut statement may have applied":   cutStatement,
		"a cut commit is never repeated":     cutCommit,
		"a stalled commit is never repeated": stalledCommit,
		"a hang-up during commit is quiet":   hangUpDuringCommit,
	} {
		for driver := range postgresDrivers {
			t.Run(name+"/"+driver, func(t *testing.T) { test(t, newShop(t, server, driver)) })
		}
	}

	t.Run("a shutdown ends statements and refuses new ones", func(t *testing.T) {
		var shops []shop
		var results []<-chan error
		for driver := range postgresDrivers {
			s := newShop(t, server, driver)
			shops, results = append(shops, s), append(results, s.sleep(t, t.Context()))
		}
		server.Stop()
		for i, s := range shops {
			expect(t, <-results[i], s.ended())
			expect(t, s.open(t).exec(t.Context(), updateFirst), unsent)
		}
	})
}

func deferredDuplicate(t *testing.T, s shop) {
	s.run(t, "CREATE TABLE seats (n integer UNIQUE DEFERRABLE INITIALLY DEFERRED)")
	tx := s.start(t, t.Context(), "INSERT INTO seats VALUES (1), (1)")
	expect(t, sqlfault.Commit(t.Context(), tx.commit()), exists)
}

func writeSkew(t *testing.T, s shop) {
	const read = "SELECT sum(total) FROM orders"
	first := s.start(t, t.Context(), serializable, read, updateFirst)
	second := s.start(t, t.Context(), serializable, read, updateSecond)
	must(t, first.commit())
	expect(t, sqlfault.Commit(t.Context(), second.commit()), conflict)
}

func conflictRepeats(t *testing.T, s shop) {
	attempts := 0
	_, err := guard.Call(t.Context(), newGuard(t, guard.Policy{}), func(ctx context.Context) (any, error) {
		tx := s.start(t, ctx, serializable, firstTotal)
		defer tx.rollback() //nolint:errcheck // fails after a commit
		if attempts++; attempts == 1 {
			s.run(t, updateFirst)
		}
		if err := tx.exec(ctx, updateFirst); err != nil {
			return nil, fault.FirstCall(sqlfault.Translate(ctx, err, meanings))
		}
		return nil, fault.FirstCall(sqlfault.Commit(ctx, tx.commit()))
	})
	if total := s.number(t, firstTotal); err != nil || attempts != 2 || total != 2 {
		t.Errorf("%d attempts, a total of %d, and %v", attempts, total, err)
	}
}

func deadlock(t *testing.T, s shop) {
	const soon = "SET LOCAL deadlock_timeout = '10ms'"
	first, second := s.start(t, t.Context(), soon, updateFirst), s.start(t, t.Context(), soon, updateSecond)
	results := make(chan error)
	go func() { results <- first.exec(t.Context(), updateSecond) }()
	go func() { results <- second.exec(t.Context(), updateFirst) }()
	expect(t, cmp.Or(<-results, <-results), conflict)
}

func heldLock(t *testing.T, s shop) {
	s.start(t, t.Context(), updateFirst)
	expect(t, s.exec(t.Context(), firstTotal+" FOR UPDATE NOWAIT"), conflict)
}

func swallowedError(t *testing.T, s shop) {
	tx := s.start(t, t.Context())
	expect(t, tx.exec(t.Context(), "SELECT 1/0"), bug)
	expect(t, tx.exec(t.Context(), updateFirst), bug)
	expect(t, sqlfault.Commit(t.Context(), tx.commit()), bug)
}

func statementTimeout(t *testing.T, s shop) {
	tx := s.start(t, t.Context(), "SET LOCAL statement_timeout = '50ms'")
	expect(t, tx.exec(t.Context(), "SELECT pg_sleep(30)"), timeout)
}

func idleTransaction(t *testing.T, s shop) {
	tx := s.start(t, t.Context(), updateFirst, "SET LOCAL idle_in_transaction_session_timeout = '50ms'")
	s.run(t, firstTotal+" FOR UPDATE") // waits for the server to end tx
	want := busy
	if s.driver == "pq" {
		want = lost
	}
	expect(t, tx.exec(t.Context(), updateFirst), want)
}

func callerHangsUp(t *testing.T, s shop) {
	expectQuiet(t, func(ctx context.Context, hangUp func()) error {
		result := s.sleep(t, ctx)
		hangUp()
		return <-result
	})
}

// as creates a role, and returns the shop as seen by one who gives this password.
func (s shop) as(t *testing.T, options, password string) shop {
	role := strings.TrimPrefix(s.address.Path, "/")
	s.run(t, fmt.Sprintf("CREATE ROLE %q LOGIN PASSWORD 'right' %s", role, options))
	s.address.User = url.UserPassword(role, password)
	return s
}

func tooManyConnections(t *testing.T, s shop) {
	s = s.as(t, "CONNECTION LIMIT 1", "right")
	if s.driver != "pq" {
		s.address.RawQuery = "sslmode=prefer" // joins the refusal with that of TLS
	}
	db := s.open(t)
	db.start(t, t.Context())
	expect(t, db.exec(t.Context(), "SELECT 1"), busy)
}

func failedLogin(t *testing.T, s shop) {
	const password = "tr0ub4dor-horse"
	s = s.as(t, "", password)
	svc, log := newService(t)
	err := svc.Boundary().Do(t.Context(), "login", func(ctx context.Context) error {
		err := sqlfault.Translate(ctx, s.open(t).exec(ctx, "SELECT 1"), meanings)
		return fmt.Errorf("open %s: %w", &s.address, err)
	})
	if v := svc.Errors().Classify(t.Context(), err); !v.Unmapped || v.Transient {
		t.Errorf("%v is %+v", err, v)
	}
	if text := log.String(); strings.Contains(text, password) || !strings.Contains(text, "28P01") || len(log.Where("level", "ERROR")) != 1 {
		t.Errorf("the log has:\n%s", text)
	}
}
