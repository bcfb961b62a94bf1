package sqlfault_test

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"testing"

	"github.com/staunch/staunch/fault"
	"github.com/staunch/staunch/sqlfault"
	"github.com/staunch/staunch/sqlfault/testdata/pgconn"
	"github.com/staunch/staunch/sqlfault/testdata/sqlite3"
)

func TestEachConditionGetsItsVerdict(t *testing.T) {
	connecting := func(errs ...error) error { return &pgconn.ConnectError{Err: errors.Join(errs...)} }
	for want, causes := range map[verdict][]error{
		notFound: {sql.ErrNoRows, errors.Join(sql.ErrNoRows, nil)},
		exists:   {postgres("23505"), modernc(1555), modernc(2067), modernc(2579), sqlite3.Error{Code: 19, ExtendedCode: 2067}},
		conflict: {postgres("40001"), postgres("40P01"), postgres("55P03"), modernc(517)},
		busy: {
			postgres("53300"), postgres("25P03"), modernc(5), modernc(6), modernc(261), modernc(262), sqlite3.Error{Code: 5, ExtendedCode: 5},
			connecting(errors.New("server refused TLS"), postgres("53300"), io.EOF),
		},
		refused:                  {postgres("57P03"), postgres("08001"), postgres("08004")},
		shutDown:                 {postgres("57P01"), postgres("57P02"), postgres("57P05"), postgres("25P04")},
		broken:                   {postgres("53100"), postgres("53200"), postgres("58030"), modernc(13), modernc(778)},
		timeout:                  {postgres("57014")},
		unknown:                  {postgres("08007"), postgres("40003")},
		lost.notApplied():        {connecting(io.EOF), connecting(errReset)},
		unmappedBug.notApplied(): {sql.ErrTxDone, sql.ErrConnDone, connecting(postgres("28P01")), &pgconn.ClientError{Err: errors.New("conn busy"), Safe: true}},
		lost: {
			postgres("08000"), postgres("08003"), postgres("08006"), driver.ErrBadConn, io.ErrUnexpectedEOF, errReset,
			closedConnection(false), closedConnection(true),
		},
	} {
		for _, cause := range causes {
			once := sqlfault.Translate(t.Context(), fmt.Errorf("query: %w", cause), meanings)
			check(t, t.Context(), once, cause, want)
			check(t, t.Context(), sqlfault.Translate(t.Context(), once, sqlfault.Meanings{NoRows: errExists, Duplicate: errNotFound}), cause, want)
		}
	}
}

func TestWhatNobodyExpectedStaysABug(t *testing.T) {
	for cause, want := range map[error]verdict{sql.ErrNoRows: unmappedBug, postgres("23505"): unmappedBug.notApplied()} {
		check(t, t.Context(), sqlfault.Translate(t.Context(), cause, sqlfault.Meanings{}), cause, want)
	}
}

func TestAMeaningMayBeWrappedAndKeepsTheDriversError(t *testing.T) {
	cause := postgres("23505")
	err := sqlfault.Translate(t.Context(), cause, sqlfault.Meanings{Duplicate: fmt.Errorf("order 7: %w", errExists)})
	check(t, t.Context(), err, errExists, exists)
	if found, _ := errors.AsType[*pgconn.PgError](err); found == nil || err.Error() != "order 7: order exists: SQLSTATE 23505" {
		t.Errorf("found %v in %q", found, err)
	}
}

type codedError int

func (codedError) Error() string { return "not a database's" }
func (e codedError) Code() int   { return int(e) }

type cyclicError struct{}

func (*cyclicError) Error() string   { return "cycle" }
func (e *cyclicError) Unwrap() error { return e }

func TestOtherErrorsAreLeftAlone(t *testing.T) {
	for name, err := range map[string]error{
		"nil":                  nil,
		"another Code method":  codedError(5),
		"the same text":        errors.New("conn closed"),
		"a syntax error":       postgres("42601"),
		"a failed transaction": postgres("25P02"),
		"a foreign key":        modernc(787),
		"a stray interrupt":    modernc(9),
		"a join":               errors.Join(sql.ErrNoRows, errors.New("disk on fire")),
		"a marked error":       fault.Permanent(postgres("40001")),
		"a truncated column":   fmt.Errorf("sql: Scan error on column index 0: %w", io.ErrUnexpectedEOF),
		"a truncated argument": fmt.Errorf("sql: converting argument $1 type: %w", io.ErrUnexpectedEOF),
		"the same in pgx":      fmt.Errorf("failed to encode args[0]: %w", io.ErrUnexpectedEOF),
		"a nil pointer":        (*pgconn.PgError)(nil),
		"a cycle":              &cyclicError{},
	} {
		if got := sqlfault.Translate(t.Context(), err, meanings); got != err { //nolint:errorlint // identity is the question
			t.Errorf("%s became %#v", name, got)
		}
	}
}

func TestTheEndOfTheContextExplainsAStoppedStatement(t *testing.T) {
	for ctx, want := range map[context.Context]verdict{hungUp(t): callerLeft, expired(t): timeout} {
		for _, cause := range []error{postgres("57014"), modernc(9), driver.ErrBadConn, closedConnection(true), ctx.Err()} {
			check(t, ctx, sqlfault.Translate(ctx, cause, meanings), cause, want)
		}
		for _, cause := range []error{sql.ErrTxDone, &pgconn.ClientError{Err: ctx.Err(), Safe: true}} {
			check(t, ctx, sqlfault.Translate(ctx, cause, meanings), cause, want.notApplied())
		}
	}
}

func TestTheEndOfTheContextHidesNoOtherError(t *testing.T) {
	ctx := hungUp(t)
	for cause, want := range map[error]verdict{postgres("42601"): unmappedBug, postgres("53100"): broken} {
		check(t, ctx, sqlfault.Translate(ctx, cause, meanings), cause, want)
	}
}
