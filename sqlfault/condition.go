package sqlfault

import "github.com/staunch/staunch/internal/mark"

// condition is what a driver reported, whichever the driver.
type condition uint8

const (
	unrecognised condition = iota
	noRows
	duplicate
	conflict    // lost a race with another transaction
	busy        // no lock or connection to spare
	refused     // takes no connections
	shutDown    // ended the session
	idledOut    // ended a transaction that its client left waiting
	lost        // the connection broke
	broken      // out of disk or memory, or an I/O error
	inDoubt     // the server itself does not know the outcome
	cancelled   // by the client, an operator or statement_timeout
	interrupted // by the client alone
	finished    // the transaction or connection was over before the call
)

const aborted mark.Code = "aborted"

// A condition with no code here is an unmapped bug, unless the caller or the
// end of the context explains it. No rows proves no effect: a statement may
// write and return nothing.
var treatments = map[condition]mark.Mark{
	duplicate: {Effect: mark.CallNotApplied},
	conflict:  {Code: aborted, Effect: mark.CallNotApplied},
	// A busy database is serving others, so a breaker would make it an outage.
	busy:     {Code: mark.DependencyUnavailable, Effect: mark.CallNotApplied, Uncounted: true},
	refused:  {Code: mark.DependencyUnavailable, Effect: mark.CallNotApplied},
	shutDown: {Code: mark.DependencyUnavailable},
	// The server had rolled back before it read the statement, and is not at fault.
	idledOut:  {Code: mark.DependencyUnavailable, Effect: mark.CallNotApplied, Uncounted: true},
	lost:      {Code: mark.NetworkFailure},
	broken:    {Code: mark.DependencyFailed},
	inDoubt:   {Code: mark.OutcomeUnknown},
	cancelled: {Code: mark.Timeout},
	finished:  {Effect: mark.CallNotApplied},
}

// By SQLSTATE.
var postgresConditions = map[string]condition{
	"08000": lost,      // connection_exception
	"08001": refused,   // sqlclient_unable_to_establish_sqlconnection
	"08003": lost,      // connection_does_not_exist
	"08004": refused,   // sqlserver_rejected_establishment_of_sqlconnection
	"08006": lost,      // connection_failure
	"08007": inDoubt,   // transaction_resolution_unknown
	"23505": duplicate, // unique_violation
	"25P03": idledOut,  // idle_in_transaction_session_timeout
	"25P04": shutDown,  // transaction_timeout
	"40001": conflict,  // serialization_failure
	"40003": inDoubt,   // statement_completion_unknown
	"40P01": conflict,  // deadlock_detected
	"53100": broken,    // disk_full
	"53200": broken,    // out_of_memory
	"53300": busy,      // too_many_connections
	"55P03": conflict,  // lock_not_available
	"57014": cancelled, // query_canceled
	"57P01": shutDown,  // admin_shutdown
	"57P02": shutDown,  // crash_shutdown
	"57P03": refused,   // cannot_connect_now
	"57P05": shutDown,  // idle_session_timeout
	"58030": broken,    // io_error
}

// By extended result code, or else by the primary one in its low byte.
var sqliteConditions = map[int]condition{
	5:    busy,        // BUSY
	6:    busy,        // LOCKED
	9:    interrupted, // INTERRUPT
	10:   broken,      // IOERR
	13:   broken,      // FULL
	517:  conflict,    // BUSY_SNAPSHOT
	1555: duplicate,   // CONSTRAINT_PRIMARYKEY
	2067: duplicate,   // CONSTRAINT_UNIQUE
	2579: duplicate,   // CONSTRAINT_ROWID
}
