package staunchhttp

import (
	"encoding/json"
	"net/http"
	"strings"
	"time"

	"github.com/staunch/staunch/boundary"
	"github.com/staunch/staunch/fault"
)

// problem is an RFC 9457 document.
type problem struct {
	Type      string            `json:"type"`
	Title     string            `json:"title"`
	Status    int               `json:"status"`
	Detail    string            `json:"detail"`
	Code      string            `json:"code"`
	Kind      string            `json:"kind"`
	Retryable bool              `json:"retryable"`
	RequestID string            `json:"request_id"`
	TraceID   string            `json:"trace_id,omitempty"`
	Errors    fault.Fields      `json:"errors,omitempty"`
	Data      map[string]string `json:"data,omitempty"`
}

const statusClientClosed = 499

func title(status int) string { return (&fault.Definition{Status: status}).Title() }

// answer writes the public view of v: a problem, or a page for a browser.
func (in *inbound) answer(w http.ResponseWriter, r *http.Request, v *fault.Verdict) {
	languages := languagesOf(r)
	message, language := in.server.catalog.Localize(*v, languages)
	fields := in.server.catalog.LocalizeFields(v.Fields, languages)
	in.own.explained.Store(true)
	h := w.Header()
	// No Vary, since nothing may store the answer.
	values := []string{problemType, "no-store", "nosniff", language}
	h[headerContentType], h["Cache-Control"], h["X-Content-Type-Options"], h["Content-Language"] = values[0:1:1], values[1:2:2], values[2:3:3], values[3:4:4]
	h[headerRequestID] = in.id[:]
	if v.RetryAfter > 0 {
		h.Set(headerRetryAfter, formatCount(v.RetryAfter, time.Second))
	}
	if v.RetriesSpent || v.Transient && in.request.RetriesSpent.Load() {
		h.Set(headerShouldRetry, "false")
	}
	if v.Refused() {
		h.Set(headerApplied, "no")
	}
	if wantsPage(r) {
		notice := boundary.Notice{Message: message, Language: language, Fields: fields, Reference: in.request.ID}
		writePage(w, v.Status, language, message, paragraphs(notice))
		return
	}
	w.WriteHeader(v.Status)
	// It fails only if the client has gone, and the error is logged already.
	_ = json.NewEncoder(w).Encode(&problem{
		Type: in.server.catalog.Type(v.Code), Title: title(v.Status), Status: v.Status, Detail: message,
		Code: v.Code, Kind: v.Kind.String(), Retryable: v.Transient,
		RequestID: in.request.ID, TraceID: in.request.Trace.ID(), Errors: fields, Data: v.Data,
	})
}

// paragraphs returns the lines of a notice after its message.
func paragraphs(notice boundary.Notice) (body markup) {
	_, rest, _ := strings.Cut(notice.String(), "\n")
	for line := range strings.Lines(rest) {
		body += element("p", escape(strings.TrimSpace(line)))
	}
	return body
}
