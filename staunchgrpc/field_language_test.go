package staunchgrpc_test

import (
	"testing"

	"github.com/staunch/staunch/fault"
)

func TestFieldMessagesAreInTheCallersLanguage(t *testing.T) {
	invalid := fault.Fields{{Path: "item", Message: "Must be a string."}}.Err()
	eachShape(t, "uk", pay, export, func(r *rig, method string) {
		err := r.serve(script(invalid)).guarded(once).call(r.sending("accept-language", "uk"), method)
		r.equal("message", answerIn(err).Fields[0].Message, "Має бути рядком.")
	})
}
