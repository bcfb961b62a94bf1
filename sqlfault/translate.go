package sqlfault

import (
	"context"

	"github.com/staunch/staunch/fault"
	"github.com/staunch/staunch/internal/mark"
	"github.com/staunch/staunch/internal/scope"
)

// Meanings names the errors that one statement expects. One that it gets
// without having named it stays an unmapped bug.
type Meanings struct {
	// NoRows stands for sql.ErrNoRows and pgx.ErrNoRows.
	NoRows error
	// Duplicate stands for the violation of any primary key or unique index.
	Duplicate error
}

// Translate gives its meaning to the error of one call to a database, which
// ran under ctx. It returns nil for nil. An error that is already translated,
// marked or joined with others is returned as it is.
//
// For the error of a commit, use [Commit].
func Translate(ctx context.Context, err error, meanings Meanings) error {
	if err == nil {
		return nil
	}
	found, unsent := recognise(err)
	treatment := treatments[found]
	if unsent {
		treatment.Effect = mark.CallNotApplied
	}
	var meaning error
	switch found {
	case noRows:
		meaning = meanings.NoRows
	case duplicate:
		meaning = meanings.Duplicate
	case cancelled, interrupted, finished, lost:
		// These are how drivers report the end of a context, among other things.
		meaning = scope.Ended(ctx)
	}
	switch {
	case meaning != nil:
		return &translatedError{mark.Mark{Cause: meaning, Effect: treatment.Effect}, err}
	case treatment.Code == "" && treatment.Effect == mark.KeepEffect:
		return err
	}
	treatment.Cause = err
	return &treatment
}

// Commit is [Translate] for the error of a commit; ctx is the transaction's.
// Unless the error proves that nothing was committed it is never transient,
// and a failure such as a lost connection has the code "outcome_unknown".
//
// To name the duplicate of a deferred constraint, pass the result to Translate.
func Commit(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	err = Translate(ctx, err, Meanings{})
	switch v := builtinErrors.Classify(ctx, err); {
	case v.Effect != fault.MayHaveApplied:
		return err
	case v.Class == fault.Failure:
		return &mark.Mark{Cause: err, Code: mark.OutcomeUnknown}
	default:
		return fault.Permanent(err)
	}
}

var builtinErrors *fault.Catalog

// translatedError is classified by its meaning alone, and holds the driver's
// error for errors.Is, errors.As and the log.
type translatedError struct {
	mark.Mark
	driver error
}

func (e *translatedError) Error() string { return e.Cause.Error() + ": " + e.driver.Error() }

func (e *translatedError) Unwrap() []error { return []error{e.Cause, e.driver} }
