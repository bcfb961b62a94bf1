package fault

import (
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/staunch/staunch/internal/mark"
	"github.com/staunch/staunch/redact"
)

// AnswerError is a dependency's own error answer, as Staunch's clients report
// it. Find it with errors.AsType and translate the answers that you expect.
//
// It is never passed on to our caller. Untranslated, a refusal of our request
// (a 401, a 404) is an unmapped bug, and the rest are failures.
type AnswerError struct {
	// Status is the HTTP status, or 0 over gRPC.
	Status int
	// Kind is what the dependency said, or else what its status suggests.
	Kind Kind

	// What the dependency said, where it did.
	Code      string
	Message   string
	Data      map[string]string
	Fields    Fields
	RequestID string
	// Body is the start of an HTTP answer that is not a problem document.
	Body []byte

	Transient    bool
	RetryAfter   time.Duration
	RetriesSpent bool
	// Refused says that the dependency declared the request not applied.
	Refused bool
	// Replayed says that this is the stored answer to an earlier request.
	Replayed bool
}

// maxQuoted bounds how much of a dependency's text goes into ours.
const maxQuoted = 512

func (e *AnswerError) Error() string {
	var text strings.Builder
	if e.Status != 0 {
		fmt.Fprintf(&text, "answered %d", e.Status)
	} else {
		fmt.Fprintf(&text, "answered %s", e.Kind)
	}
	if e.Code != "" {
		fmt.Fprintf(&text, " (%s)", quotable(e.Code))
	}
	if e.Message != "" {
		fmt.Fprintf(&text, ": %s", quotable(e.Message))
	} else if len(e.Body) > 0 {
		fmt.Fprintf(&text, ": %s", quotable(string(e.Body)))
	}
	return text.String()
}

// broke reports whether the dependency failed, as opposed to declining.
func (e *AnswerError) broke() bool {
	if e.Status != 0 {
		return e.Status >= http.StatusInternalServerError && e.Status != http.StatusNotImplemented
	}
	return !e.Kind.valid() || kinds[e.Kind].class >= Failure
}

func (c *Catalog) answered(e *AnswerError) Verdict {
	broke := e.broke()
	// A dependency that saw its caller leave may have got anywhere.
	if !broke && !e.Transient && e.Kind != Canceled && e.Kind != ResourceExhausted {
		v := c.unmapped()
		v.Effect, v.Health = CallNotApplied, Healthy
		return v
	}
	code := mark.DependencyFailed
	switch {
	case e.Kind == DeadlineExceeded:
		code = mark.Timeout
	case e.Refused, !broke, e.Status == http.StatusServiceUnavailable, e.Status == 0 && e.Kind == Unavailable:
		code = mark.DependencyUnavailable
	}
	v := *c.builtin(code)
	v.Transient, v.RetryAfter, v.RetriesSpent = e.Transient && !e.Replayed, e.RetryAfter, e.RetriesSpent
	if e.Refused && !e.Replayed {
		v.Effect = CallNotApplied
	}
	// A dependency that sheds load is protecting itself. To open the breaker
	// would turn that into an outage. So it would for one that only passes on a
	// failure further down, which its own breaker deals with.
	if e.Refused || e.Replayed || !broke || e.RetriesSpent && e.Kind == Unavailable {
		v.Health = Uncounted
	}
	return v
}

// quotable redacts before it cuts, since half a secret is not recognised.
func quotable(text string) string {
	text = strings.Join(strings.Fields(redact.Text(text)), " ")
	if len(text) > maxQuoted {
		text = text[:maxQuoted] + "…"
	}
	return strings.ToValidUTF8(text, "")
}
