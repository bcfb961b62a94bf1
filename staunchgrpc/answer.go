package staunchgrpc

import (
	"context"
	"strconv"
	"strings"
	"time"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/staunch/staunch/fault"
	"github.com/staunch/staunch/internal/mark"
)

func init() {
	mark.Foreign = func(err error) error {
		st, ok := foreignStatus(err)
		switch {
		case !ok:
			return nil
		case st.Code() == codes.Canceled:
			return context.Canceled
		case st.Code() == codes.DeadlineExceeded:
			return context.DeadlineExceeded
		default:
			return readAnswer(st, nil)
		}
	}
}

// foreignStatus returns the status that err itself is, unless Staunch made it.
func foreignStatus(err error) (*status.Status, bool) {
	switch e := err.(type) { //nolint:errorlint // a wrapped status means something else
	case *abortError, *callError:
	case interface{ GRPCStatus() *status.Status }:
		return e.GRPCStatus(), true
	}
	return nil, false
}

// readAnswer interprets a dependency's status.
func readAnswer(st *status.Status, trailer metadata.MD) *fault.AnswerError {
	answer := &fault.AnswerError{
		Kind: fault.Unknown, Message: st.Message(), RequestID: last(trailer[keyRequestID]),
		Refused: refused(trailer), Replayed: last(trailer[keyReplayed]) == "true",
	}
	code := st.Code()
	if code != codes.OK && code <= codes.Unauthenticated {
		answer.Kind = fault.Kind(code)
	}
	answer.Transient = code == codes.Unavailable || code == codes.DeadlineExceeded || code == codes.ResourceExhausted || code == codes.Aborted
	if code == codes.ResourceExhausted && strings.Contains(st.Message(), "larger than max") {
		answer.Transient = false // grpc-go's size limit, at either end
	}
	if retryable, err := strconv.ParseBool(last(trailer[keyRetryable])); err == nil {
		answer.Transient = retryable
	}
	for _, detail := range st.Details() {
		switch d := detail.(type) {
		case *errdetails.ErrorInfo:
			answer.Code, answer.Data = codeOf(d.GetReason()), d.GetMetadata()
		case *errdetails.RequestInfo:
			answer.RequestID = d.GetRequestId()
		case *errdetails.RetryInfo:
			answer.RetryAfter = max(0, d.GetRetryDelay().AsDuration())
		case *errdetails.LocalizedMessage:
			answer.Message = d.GetMessage()
		case *errdetails.BadRequest:
			for _, v := range d.GetFieldViolations() {
				answer.Fields.Add(v.GetField(), codeOf(v.GetReason()), v.GetDescription())
			}
		case *structpb.Struct:
			respell(answer.Fields, d)
		}
	}
	pushback := trailer[keyPushback]
	if own := trailer[keyOwnPushback]; len(own) > 0 { // the server is a Staunch one
		pushback = own[len(own)-1:]
		if answer.Code == "" { // an Abort
			answer.Code = builtinErrors.Classify(context.Background(), &mark.Mark{Kind: uint8(answer.Kind)}).Code
		}
	}
	if len(pushback) > 0 {
		// gRFC A6: anything but one number that is not negative means "stop".
		ms, err := strconv.ParseUint(pushback[0], 10, 40)
		if answer.RetriesSpent = err != nil || len(pushback) > 1; !answer.RetriesSpent {
			answer.RetryAfter = max(answer.RetryAfter, time.Duration(ms)*time.Millisecond)
		}
	}
	return answer
}

func refused(trailer metadata.MD) bool { return last(trailer[keyApplied]) == "no" }
