package fault_test

import (
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/staunch/staunch/fault"
)

func TestADependencysAnswerIsNotOurs(t *testing.T) {
	type answer = fault.AnswerError
	const ourBug = unmapped + " call-not-applied healthy"
	cases{
		"refusal":         {&answer{Status: 503, Transient: true, Refused: true, RetryAfter: time.Second}, "dependency_unavailable failure transient 1s call-not-applied uncounted"},
		"408":             {&answer{Status: 408, Kind: fault.DeadlineExceeded, Transient: true}, "timeout failure transient uncounted"},
		"429":             {&answer{Status: 429, Kind: fault.ResourceExhausted, Transient: true}, "dependency_unavailable failure transient uncounted"},
		"ABORTED":         {&answer{Kind: fault.Aborted, Transient: true}, "dependency_unavailable failure transient uncounted"},
		"500":             {&answer{Status: 500, Transient: true, RetriesSpent: true}, "dependency_failed failure transient spent"},
		"503":             {&answer{Status: 503, Transient: true}, "dependency_unavailable failure transient"},
		"504":             {&answer{Status: 504, Kind: fault.DeadlineExceeded, Transient: true}, "timeout failure transient"},
		"UNAVAILABLE":     {&answer{Kind: fault.Unavailable, Transient: true}, "dependency_unavailable failure transient"},
		"INTERNAL":        {&answer{Kind: fault.Internal}, "dependency_failed failure"},
		"replayed":        {&answer{Status: 503, Transient: true, Refused: true, Replayed: true}, "dependency_unavailable failure uncounted"},
		"401":             {&answer{Status: 401, Kind: fault.Unauthenticated}, ourBug},
		"501":             {&answer{Status: 501, Kind: fault.Unimplemented}, ourBug},
		"one of our own":  {&answer{Kind: fault.NotFound, Code: "missing"}, ourBug},
		"once translated": {both(errMissing, &answer{Status: 404}), "missing outcome call-not-applied"},
	}.run(t, t.Context())
}

func TestAnAnswersTextIsShortAndRedacted(t *testing.T) {
	long := &fault.AnswerError{Status: 500, Body: []byte("password=hunter22\n" + strings.Repeat("é ", 2000))}
	if text := long.Error(); len(text) > 600 || !utf8.ValidString(text) || !strings.HasPrefix(text, "answered 500: password=[REDACTED] ") {
		t.Errorf("got %q", text)
	}
	if text := (&fault.AnswerError{Kind: fault.NotFound, Code: "gone", Message: "No."}).Error(); text != "answered not_found (gone): No." {
		t.Errorf("got %q", text)
	}
}
