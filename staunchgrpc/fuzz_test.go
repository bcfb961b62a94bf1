package staunchgrpc

import (
	"encoding/base64"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	spb "google.golang.org/genproto/googleapis/rpc/status"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/staunch/staunch/fault"
)

func FuzzAStatusFitsAndKeepsItsMeaning(f *testing.F) {
	f.Add(uint8(5), "No such order.", "id", "7", uint8(1), int64(0), false)
	f.Add(uint8(13), "\xff%я", "\xff", "é", uint8(255), int64(time.Hour), true)
	f.Add(uint8(2), strings.Repeat("%", 40), "", strings.Repeat("x", 99), uint8(99), int64(1<<63-1), false)
	f.Fuzz(func(t *testing.T, kind uint8, message, name, value string, times uint8, wait int64, spent bool) {
		message, value = strings.Repeat(message, int(times)), strings.Repeat(value, int(times))
		view := publicView{domain: name, requestID: "id", localized: message, language: "en", Verdict: fault.Verdict{
			Kind: fault.Kind(kind%16 + 1), Code: "some_code", Message: message, Data: map[string]string{name: value, value: name},
			Transient: wait > 0, RetryAfter: time.Duration(max(0, wait)), RetriesSpent: spent,
		}}
		for range times % 101 {
			view.Fields.Add(name, name, value)
		}
		view.domain = shorten(name)
		st := view.status()
		encoded, err := proto.Marshal(st)
		if err != nil || !utf8.ValidString(st.GetMessage()) || len(st.GetMessage())+base64.RawStdEncoding.EncodedLen(len(encoded)) > maxEncoded {
			t.Fatalf("%d bytes, %v", len(encoded), err)
		}
		answer := readAnswer(status.FromProto(st), trailerOf(&view.Verdict, "id"))
		if answer.Kind != view.Kind || answer.Code != view.Code || answer.RequestID != "id" || answer.Transient != view.Transient ||
			answer.RetryAfter < view.RetryAfter || spent && !answer.RetriesSpent {
			t.Fatalf("sent %+v, read %+v", view.Verdict, answer)
		}
	})
}

func FuzzAnyStatusIsReadAsAFailureOrABug(f *testing.F) {
	seed, _ := proto.Marshal(publicView{Verdict: fault.Verdict{Kind: fault.Aborted, RetryAfter: time.Second, Fields: fault.Fields{{}}}}.status())
	f.Add(seed, "100", "true")
	f.Add([]byte{8, 99}, "99999999999999999999", "maybe")
	f.Fuzz(func(t *testing.T, encoded []byte, pushback, retryable string) {
		st := new(spb.Status)
		if proto.Unmarshal(encoded, st) != nil {
			t.Skip()
		}
		answer := readAnswer(status.FromProto(st), metadata.Pairs(keyPushback, pushback, keyRetryable, retryable))
		if v := builtinErrors.Classify(t.Context(), answer); v.Class < fault.Failure || answer.RetryAfter < 0 || v.Data != nil || v.Fields != nil {
			t.Fatalf("%+v is %+v", answer, v)
		}
	})
}
