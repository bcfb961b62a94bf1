package staunchgrpc

import (
	"context"
	"fmt"

	spb "google.golang.org/genproto/googleapis/rpc/status"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/staunch/staunch/fault"
	"github.com/staunch/staunch/internal/mark"
	"github.com/staunch/staunch/redact"
)

// Abort returns an error that reaches the client as exactly this status, however
// it is wrapped on the way, and is logged as an expected outcome. Only a secret in
// the message is masked. Over HTTP it has the same kind and message.
func Abort(code codes.Code, message string, details ...proto.Message) error {
	return deliberate(&spb.Status{Code: int32(code), Message: message, Details: pack(details)})
}

func deliberate(st *spb.Status) error {
	code := codes.Code(st.GetCode())
	if code == codes.OK || code > codes.Unauthenticated {
		return fmt.Errorf("abort with %v, which is not an error code", code)
	}
	st.Message = redact.Text(valid(st.GetMessage()))
	return &abortError{status: st, Mark: mark.Mark{Kind: uint8(code), Message: st.GetMessage(), Deliberate: true}}
}

type abortError struct {
	mark.Mark
	status *spb.Status
}

func (e *abortError) Error() string {
	return fmt.Sprintf("abort with %s: %s", fault.Kind(e.Kind), e.Message)
}

// GRPCStatus serves status.Code, and servers without Staunch.
func (e *abortError) GRPCStatus() *status.Status { return status.FromProto(e.status) }

// decidingAbort returns the abort in err whose verdict v is, or nil if v is that
// of a translation around it or a graver error beside it.
func decidingAbort(err error, v *fault.Verdict) (abort *abortError) {
	// Not errors.As: nothing would recover from a malformed error here.
	mark.Find(err, func(err error) bool {
		e, ok := err.(*abortError) //nolint:errorlint // Find walks the chain
		if ok && v.Class <= fault.Outcome && v.Code == builtinErrors.Classify(context.Background(), e).Code && (e.Message == "" || v.Message == e.Message) {
			abort = e
		}
		return abort != nil
	})
	return abort
}
