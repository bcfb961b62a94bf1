// Package pgconn has the shapes of pgx's errors.
package pgconn

type PgError struct{ Code string }

func (e *PgError) Error() string    { return "SQLSTATE " + e.Code }
func (e *PgError) SQLState() string { return e.Code }

type ConnectError struct{ Err error }

func (e *ConnectError) Error() string { return "failed to connect: " + e.Err.Error() }
func (e *ConnectError) Unwrap() error { return e.Err }

type ClientError struct {
	Err  error
	Safe bool
}

func (e *ClientError) Error() string     { return e.Err.Error() }
func (e *ClientError) Unwrap() error     { return e.Err }
func (e *ClientError) SafeToRetry() bool { return e.Safe }
