package staunchgrpc_test

import (
	"fmt"
	"strings"
	"testing"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/staunch/staunch/fault"
	"github.com/staunch/staunch/staunchgrpc"
)

var awkward = map[string]string{
	"long": strings.Repeat("x ", 50_000), "escaped": strings.Repeat("я%", 2000), "invalid": "a\xff\x00\r\n", "long and invalid": strings.Repeat("\xffa", 5000),
}

func TestOversizedOrInvalidTextCostsOnlyItself(t *testing.T) {
	for name, bad := range awkward {
		fields := fault.Fields{{Path: "a", Message: "first"}, {Path: "b", Message: "second"}}
		for place, d := range map[string]fault.Detail{
			"message": {Message: bad, Data: map[string]string{"small": "1"}, Fields: fields},
			"data":    {Data: map[string]string{"small": "1", "big": bad, bad: "name"}, Fields: fields},
			"field":   {Data: map[string]string{"small": "1"}, Fields: fault.Fields{{Path: bad, Message: bad}, fields[1]}},
		} {
			eachShape(t, name+" "+place, pay, export, func(r *rig, method string) {
				err := r.serve(script(&detailedError{d})).guarded(once).call(r.sending("x-request-id", strings.Repeat("i", 128)), method)
				r.equal("code", status.Code(err), codes.FailedPrecondition)
				answer := answerIn(err)
				r.equal("kept", []any{answer.Code, answer.Data["small"], len(answer.Fields), len(answer.RequestID)}, []any{"insufficient_funds", "1", 2, 128})
			})
		}
	}
}

func TestManyFieldsAndMuchDataShareTheRoom(t *testing.T) {
	d := fault.Detail{Data: map[string]string{}}
	for i := range 1000 {
		d.Fields.Add(fmt.Sprint("item", i), "required", strings.Repeat("x", 100))
		d.Data[fmt.Sprint("item", i)] = strings.Repeat("x", 100)
	}
	inBubble(t, "", func(r *rig) {
		answer := answerIn(r.serve(script(&detailedError{d})).guarded(once).call(r.Context(), pay))
		r.equal("first fields", answer.Fields[:10], d.Fields[:10])
		r.equal("some data", len(answer.Data) >= 10, true)
	})
}

func TestAnAwkwardAbortKeepsItsCodeAndTheDetailsThatFit(t *testing.T) {
	for name, bad := range awkward {
		eachShape(t, name, pay, export, func(r *rig, method string) {
			abort := staunchgrpc.Abort(codes.OutOfRange, bad, &errdetails.DebugInfo{Detail: bad}, nil, &errdetails.ErrorInfo{Reason: "PAGE"})
			err := r.serve(script(abort)).dial().call(r.Context(), method)
			r.equal("code", status.Code(err), codes.OutOfRange)
			r.equal("reason", detail[*errdetails.ErrorInfo](err).GetReason(), "PAGE")
		})
	}
}

func TestAnOversizedDomainKeepsTheStatusCode(t *testing.T) {
	inBubble(t, "", func(r *rig) {
		err := r.serveWith(&staunchgrpc.Options{Domain: awkward["long"]}, script(errNoOrder)).dial().call(r.Context(), pay)
		r.equal("code", status.Code(err), codes.NotFound)
	})
}
