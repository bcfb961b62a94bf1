package sqlfault_test

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"io"
	"testing"

	"github.com/staunch/staunch/fault"
	"github.com/staunch/staunch/sqlfault"
)

func TestACommitThatSucceedsHasNoError(t *testing.T) {
	if err := sqlfault.Commit(hungUp(t), nil); err != nil {
		t.Error(err)
	}
}

func TestACommitIsTransientOnlyIfItProvablyFailed(t *testing.T) {
	alive := t.Context()
	for _, test := range []struct {
		ctx    context.Context
		want   verdict
		causes []error
	}{
		{alive, unknown, []error{
			errReset, io.ErrUnexpectedEOF, driver.ErrBadConn, closedConnection(false), closedConnection(true),
			postgres("57P01"), postgres("08007"), modernc(1034), sqlfault.Translate(alive, driver.ErrBadConn, meanings),
		}},
		{alive, conflict, []error{postgres("40001")}},
		{alive, busy, []error{modernc(5)}},
		{alive, exists, []error{postgres("23505")}},
		{alive, unmappedBug, []error{errors.New("commit unexpectedly resulted in rollback"), postgres("23503")}},
		{expired(t), unknown, []error{context.DeadlineExceeded, context.Canceled, errReset, postgres("57014")}},
		{expired(t), timeout.notApplied(), []error{sql.ErrTxDone}},
		{hungUp(t), callerLeft, []error{context.Canceled, errReset, postgres("57014")}},
		{hungUp(t), callerLeft.notApplied(), []error{sql.ErrTxDone}},
	} {
		for _, cause := range test.causes {
			check(t, test.ctx, sqlfault.Translate(test.ctx, sqlfault.Commit(test.ctx, cause), meanings), cause, test.want)
		}
	}
}

func TestFirstCallDoesNotMakeALostCommitRepeatable(t *testing.T) {
	check(t, t.Context(), fault.FirstCall(sqlfault.Commit(t.Context(), errReset)), errReset, unknown)
}
