package sql_test

import (
	"context"
	"testing"
	"time"

	"github.com/staunch/staunch/e2e/internal/cutproxy"
	"github.com/staunch/staunch/fault"
	"github.com/staunch/staunch/guard"
	"github.com/staunch/staunch/sqlfault"
)

func (s shop) behind(t *testing.T, cut cutproxy.Cut) database {
	s.address.Host = cutproxy.Start(t, s.address.Host, cut)
	return s.open(t)
}

func cutStatement(t *testing.T, s shop) {
	for _, reset := range []bool{false, true} {
		tx := s.behind(t, cutproxy.Cut{After: "update", Reset: reset}).start(t, t.Context())
		expect(t, tx.exec(t.Context(), updateFirst), lost)
		expect(t, tx.exec(t.Context(), updateFirst), lost)
	}
}

// expectOneWrite loses the answer to a commit under the guard's keenest retries.
func expectOneWrite(t *testing.T, s shop, cut cutproxy.Cut, policy guard.Policy) {
	t.Helper()
	db, before := s.behind(t, cut), s.number(t, firstTotal)
	db.run(t, "SELECT 1") // connects outside the attempt's time
	_, err := guard.CallIdempotent(t.Context(), newGuard(t, policy), func(ctx context.Context) (any, error) {
		return nil, fault.FirstCall(sqlfault.Commit(ctx, db.start(t, ctx, updateFirst).commit()))
	})
	expect(t, err, unknown)
	if writes := s.number(t, firstTotal) - before; writes != 1 {
		t.Errorf("it was written %d times", writes)
	}
}

func cutCommit(t *testing.T, s shop) {
	for _, reset := range []bool{false, true} {
		expectOneWrite(t, s, cutproxy.Cut{After: "commit\x00", Reset: reset}, guard.Policy{})
	}
}

func skipIfCommitIgnoresContext(t *testing.T, s shop) {
	if s.driver == "pq" {
		t.Skip("pq waits for the answer to a commit whatever its context does")
	}
}

func stalledCommit(t *testing.T, s shop) {
	skipIfCommitIgnoresContext(t, s)
	expectOneWrite(t, s, cutproxy.Cut{After: "commit\x00", Stall: func() {}}, guard.Policy{AttemptTimeout: time.Second})
}

func hangUpDuringCommit(t *testing.T, s shop) {
	skipIfCommitIgnoresContext(t, s)
	expectQuiet(t, func(ctx context.Context, hangUp func()) error {
		tx := s.behind(t, cutproxy.Cut{After: "commit\x00", Stall: hangUp}).start(t, ctx, updateFirst)
		return sqlfault.Commit(ctx, tx.commit())
	})
}
