package staunchgrpc

import (
	"strings"

	"google.golang.org/protobuf/types/known/structpb"

	"github.com/staunch/staunch/fault"
)

// reasonOf writes a code in gRPC's upper case, unless that would lose something.
func reasonOf(code string) string {
	if reason := strings.ToUpper(code); strings.ToLower(reason) == code {
		return reason
	}
	return code
}

// codeOf undoes reasonOf, for a code that was not in upper case already.
func codeOf(reason string) string {
	if reason == strings.ToUpper(reason) {
		return strings.ToLower(reason)
	}
	return reason
}

const memberFieldCodes = "field_codes"

// spellingOf returns a detail with the fields' codes as written, or nil if codeOf
// gives them all back.
func spellingOf(fields fault.Fields) *structpb.Struct {
	codes, lost := new(structpb.ListValue), false
	for _, f := range fields {
		code := valid(f.Code)
		codes.Values = append(codes.Values, structpb.NewStringValue(code))
		lost = lost || codeOf(reasonOf(code)) != code
	}
	if !lost {
		return nil
	}
	return &structpb.Struct{Fields: map[string]*structpb.Value{memberFieldCodes: structpb.NewListValue(codes)}}
}

// respell applies what spellingOf returned.
func respell(fields fault.Fields, spelling *structpb.Struct) {
	if codes := spelling.GetFields()[memberFieldCodes].GetListValue().GetValues(); len(codes) == len(fields) {
		for i, code := range codes {
			fields[i].Code = code.GetStringValue()
		}
	}
}
