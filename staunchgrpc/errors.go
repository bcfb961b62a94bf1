package staunchgrpc

import (
	"context"
	"errors"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/staunch/staunch/fault"
	"github.com/staunch/staunch/internal/mark"
	"github.com/staunch/staunch/internal/scope"
	"github.com/staunch/staunch/redact"
)

// attemptError is a status, with what it means.
type attemptError struct {
	mark.Mark
	original error
	status   *status.Status
}

// Is serves callers who compare with a status error, or an interceptor's own.
func (e *attemptError) Is(target error) bool { return errors.Is(e.original, target) }

// explain turns the error of one attempt into one that the classifier knows.
func explain(ctx context.Context, err error, trailer metadata.MD) error {
	st, ok := status.FromError(err)
	if !ok {
		return err // another interceptor's own
	}
	if e := interrupted(ctx, err, st); e != nil {
		return e
	}
	// grpc-go reports a lost connection as if the server had. But a server's
	// status comes with trailers, unless it follows a header and has no details.
	if code := silences[st.Code()]; code != "" && len(trailer) == 0 {
		return &attemptError{mark.Mark{Cause: errors.New(st.Message()), Code: code}, err, st}
	}
	return &attemptError{mark.Mark{Cause: readAnswer(st, trailer)}, err, st}
}

// silences are the statuses that grpc-go makes up when no answer comes.
var silences = map[codes.Code]mark.Code{
	codes.Unavailable:      mark.NetworkFailure,
	codes.DeadlineExceeded: mark.Timeout, // a service config's
}

// explainUnsent is explain for a request that never left, so that its status is
// grpc-go's own and no answer.
func explainUnsent(ctx context.Context, err error) error {
	st, ok := status.FromError(err)
	if !ok {
		return err
	}
	e := interrupted(ctx, err, st)
	if e == nil {
		e = &attemptError{mark.Mark{Cause: errors.New(st.Message()), Code: silences[st.Code()]}, err, st}
		if e.Code == "" { // a bad request, bad credentials or a closed connection
			e.Code, e.Uncounted = mark.Internal, true
		}
	}
	e.Effect = mark.CallNotApplied
	return e
}

// interrupted returns nil unless st says only that ctx ended. Its code is then
// the context's, since grpc-go takes a stream's timeouts for cancellations.
func interrupted(ctx context.Context, err error, st *status.Status) *attemptError {
	ended := scope.Ended(ctx)
	if ended == nil || !aboutContext(st.Code()) {
		return nil
	}
	return &attemptError{mark.Mark{Cause: ended}, err, status.FromContextError(ended)}
}

func aboutContext(code codes.Code) bool {
	return code == codes.Canceled || code == codes.DeadlineExceeded
}

// callError is the error of a whole call, as its caller gets it.
type callError struct {
	error
	status *status.Status
}

func (e *callError) Unwrap() error { return e.error }

// GRPCStatus serves status.Code and status.FromError.
func (e *callError) GRPCStatus() *status.Status { return e.status }

func forCaller(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	code := codes.Unknown
	last, attempted := errors.AsType[*attemptError](err)
	switch ended := scope.Ended(ctx); {
	case ended != nil && errors.Is(err, ended):
		code = status.FromContextError(ended).Code()
	case attempted:
		return &callError{err, last.status}
	case errors.Is(err, context.DeadlineExceeded):
		code = codes.DeadlineExceeded
	case builtinErrors.Classify(ctx, err).Rejection:
		code = codes.Unavailable
	}
	return &callError{err, status.New(code, redact.Text(err.Error()))}
}

var builtinErrors *fault.Catalog
