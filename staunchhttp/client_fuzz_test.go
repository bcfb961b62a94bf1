package staunchhttp_test

import (
	"errors"
	"io"
	"math"
	"math/big"
	"net/http"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/staunch/staunch/fault"
	"github.com/staunch/staunch/staunchhttp"
)

func FuzzRetryAfter(f *testing.F) {
	for _, seed := range []string{"", "7", "+7", "1_0", "9223372037", "99999999999999999999x", "Sat, 01 Jan 2000 00:00:03 GMT"} {
		f.Add(seed, "Sat Jan  1 00:00:00 2000")
	}
	f.Fuzz(func(t *testing.T, text, date string) {
		err := staunchhttp.Check(&http.Response{StatusCode: 429, Header: http.Header{"Retry-After": {text}, "Date": {date}}})
		wait := clientVerdict(err).RetryAfter
		if _, err := http.ParseTime(text); err == nil {
			clientWant(t, "negative", wait < 0, false)
			return
		}
		var want time.Duration
		if seconds, ok := new(big.Int).SetString(text, 10); ok && !strings.ContainsAny(text, "+-") {
			if want = math.MaxInt64 / time.Second; seconds.Cmp(big.NewInt(int64(want))) < 0 {
				want = time.Duration(seconds.Int64())
			}
		}
		clientWant(t, "wait", wait, want*time.Second)
	})
}

func FuzzProblemDocument(f *testing.F) {
	f.Add(uint8(9), `{"code":"c","kind":"aborted","retryable":true,"data":{"a":1},"errors":[{"field":"f"},2]}`)
	f.Add(uint8(103), `{"detail":"\ud800","type":7}`)
	f.Fuzz(func(t *testing.T, offset uint8, document string) {
		status := 400 + int(offset)%200
		err := staunchhttp.Check(&http.Response{
			StatusCode: status, Header: http.Header{"Content-Type": {"application/problem+json"}}, Body: io.NopCloser(strings.NewReader(document)),
		})
		if answer, ok := errors.AsType[*fault.AnswerError](err); !ok || answer.Status != status || answer.Kind == 0 {
			t.Fatalf("got %#v", err)
		}
		if v := clientVerdict(err); v.Class < fault.Failure || v.Data != nil || v.Fields != nil {
			t.Errorf("the dependency's answer became ours: %+v", v)
		}
		if text := err.Error(); !utf8.ValidString(text) || len(text) > 1100 || strings.Contains(text, "\n") {
			t.Errorf("not fit for a log: %q", text)
		}
	})
}
