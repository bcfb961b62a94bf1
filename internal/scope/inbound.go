package scope

import (
	"strings"

	"github.com/staunch/staunch/redact"
)

const maxIDLength = 128

// AcceptID returns the id that a caller sent, or a new one if that is missing
// or malformed.
func AcceptID(id string) string {
	// An id that the log would mask could never be found there.
	if !ValidID(id) || redact.Text(id) != id {
		return NewID()
	}
	return id
}

// ValidID reports whether id is safe in a header, a log and a page.
func ValidID(id string) bool {
	for _, c := range []byte(id) {
		alphanumeric := 'a' <= c && c <= 'z' || '0' <= c && c <= '9' || 'A' <= c && c <= 'Z'
		if !alphanumeric && strings.IndexByte("-_.:=+/", c) < 0 {
			return false
		}
	}
	return id != "" && len(id) <= maxIDLength
}

// Trace is a W3C trace context. The zero value means "not traced".
type Trace struct {
	Parent, State string
}

const (
	traceparentLength = len("00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01")
	maxTracestate     = 512
)

// ParseTrace reads the values of the traceparent and tracestate headers.
func ParseTrace(parents, states []string) Trace {
	if len(parents) != 1 || len(parents[0]) < traceparentLength {
		return Trace{}
	}
	parent, rest := parents[0][:traceparentLength], parents[0][traceparentLength:]
	for i, c := range []byte(parent) {
		wantDash := i == 2 || i == 35 || i == 52
		if isHex := '0' <= c && c <= '9' || 'a' <= c && c <= 'f'; wantDash && c != '-' || !wantDash && !isHex {
			return Trace{}
		}
	}
	version, traceID, spanID := parent[:2], parent[3:35], parent[36:52]
	if version == "ff" || strings.Trim(traceID, "0") == "" || strings.Trim(spanID, "0") == "" {
		return Trace{}
	}
	if rest != "" && (version == "00" || rest[0] != '-') {
		return Trace{}
	}
	if version != "00" {
		parent = "00" + parent[2:] // we pass on only the fields that we understand
	}
	state := strings.Join(states, ",")
	if len(state) > maxTracestate || strings.ContainsFunc(state, func(r rune) bool { return r < ' ' || r > '~' }) {
		state = ""
	}
	return Trace{Parent: parent, State: state}
}

// ID returns the trace id, or "" when the request is not traced.
func (t Trace) ID() string {
	if t.Parent == "" {
		return ""
	}
	return t.Parent[3:35]
}
