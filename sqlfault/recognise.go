package sqlfault

import (
	"cmp"
	"database/sql"
	"database/sql/driver"
	"io"
	"reflect"
	"regexp"
	"strings"

	"github.com/staunch/staunch/internal/mark"
)

// recognise finds the outermost condition in err's chain, and whether the
// driver proves that it sent nothing.
func recognise(err error) (found condition, unsent bool) {
	connecting := false
	mark.Visit(err, func(err error) bool {
		if found != unrecognised || alreadyJudged(err) || fromConversion(err) {
			return false
		}
		// pgx joins its tries at each address, with and without TLS. In any
		// other join, one part's meaning would hide the rest.
		connecting = connecting || typeName(err) == "*pgconn.ConnectError"
		if _, parts := mark.Causes(err); len(parts) > 1 && !connecting {
			return false
		}
		found = conditionOf(err)
		// Before v5.13, pgx also says this of a connection lost after sending.
		if e, ok := err.(pgxError); ok && e.SafeToRetry() && !connectionClosed(err) {
			unsent = true
		}
		return true
	})
	return found, unsent || connecting
}

type pgxError interface{ SafeToRetry() bool }

//nolint:errorlint // one step of a walk
func conditionOf(err error) condition {
	if e, ok := err.(interface{ SQLState() string }); ok {
		return postgresConditions[e.SQLState()]
	}
	if code, ok := sqliteCode(err); ok {
		return cmp.Or(sqliteConditions[code], sqliteConditions[code&0xff])
	}
	switch err {
	case sql.ErrNoRows:
		return noRows
	case sql.ErrTxDone, sql.ErrConnDone:
		return finished
	// ErrBadConn should mean that nothing was sent, but lib/pq returns it for
	// a connection that broke at any point.
	case driver.ErrBadConn, io.EOF, io.ErrUnexpectedEOF:
		return lost
	}
	if _, ok := err.(pgxError); ok && connectionClosed(err) {
		return lost
	}
	return unrecognised
}

// sqliteCode goes by the type's name, since many errors have a Code method.
func sqliteCode(err error) (int, bool) {
	switch typeName(err) {
	case "*sqlite.Error": // modernc.org/sqlite
		if e, ok := err.(interface{ Code() int }); ok {
			return e.Code(), true
		}
	case "sqlite3.Error": // mattn/go-sqlite3
		if code := reflect.ValueOf(err).FieldByName("ExtendedCode"); code.CanInt() {
			return int(code.Int()), true
		}
	}
	return 0, false
}

// alreadyJudged lets through only the mark of a condition that awaits a meaning.
func alreadyJudged(err error) bool {
	m := mark.Of(err)
	return m != nil && (m.Code != "" || m.Effect != mark.CallNotApplied)
}

// fromConversion reports whether err came from encoding an argument or decoding a
// column, where an unexpected EOF is bad data and no lost connection.
func fromConversion(err error) bool {
	return typeName(err) == "pgx.ScanArgError" || conversionFailed.MatchString(err.Error())
}

var conversionFailed = regexp.MustCompile(`^(sql: Scan error|sql: converting argument|failed to encode args\[)`)

// connectionClosed knows pgconn.ErrConnClosed by its text, which is all it has.
func connectionClosed(err error) bool { return strings.HasSuffix(err.Error(), "conn closed") }

func typeName(err error) string { return reflect.TypeOf(err).String() }
