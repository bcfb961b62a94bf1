package staunchhttp

import (
	"encoding/json"
	"net/http"
	"time"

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

func title(status int) string {
	if text := http.StatusText(status); text != "" {
		return text
	}
	if status == statusClientClosed {
		return "Client Closed Request"
	}
	return "Error"
}

func writeProblem(w http.ResponseWriter, v *fault.Verdict, in *inbound) {
	h := w.Header()
	values := []string{problemType, "no-store", "nosniff"}
	h[headerContentType], h["Cache-Control"], h["X-Content-Type-Options"] = values[0:1:1], values[1:2:2], values[2:3:3]
	h[headerRequestID] = in.id[:]
	if v.RetryAfter > 0 {
		h.Set(headerRetryAfter, formatCount(v.RetryAfter, time.Second))
	}
	if v.RetriesSpent {
		h.Set(headerShouldRetry, "false")
	}
	// Clients take this for leave to retry.
	if v.Transient && v.Effect == fault.WorkNotApplied {
		h.Set(headerApplied, "no")
	}
	w.WriteHeader(v.Status)
	// It fails only if the client has gone, and the error is logged already.
	_ = json.NewEncoder(w).Encode(&problem{
		Type: "about:blank", Title: title(v.Status), Status: v.Status, Detail: v.Message,
		Code: v.Code, Kind: v.Kind.String(), Retryable: v.Transient,
		RequestID: in.request.ID, TraceID: in.request.Trace.ID(), Errors: v.Fields, Data: v.Data,
	})
}
