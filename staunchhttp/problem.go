package staunchhttp

import (
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/staunch/staunch/boundary"
	"github.com/staunch/staunch/fault"
)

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
	buffer := documents.Get().(*[documentSize]byte)
	defer documents.Put(buffer)
	_, _ = w.Write(in.problem(buffer[:0], v, message, fields)) // the client has gone, and the error is logged already
}

// problem appends an RFC 9457 document to d.
func (in *inbound) problem(d document, v *fault.Verdict, message string, fields fault.Fields) document {
	d = d.text(`{"type":`, in.server.catalog.Type(v.Code)).text(`,"title":`, title(v.Status))
	d = strconv.AppendInt(append(d, `,"status":`...), int64(v.Status), 10)
	d = d.text(`,"detail":`, message).text(`,"code":`, v.Code).text(`,"kind":`, v.Kind.String())
	d = strconv.AppendBool(append(d, `,"retryable":`...), v.Transient)
	d = d.text(`,"request_id":`, in.request.ID)
	if id := in.request.Trace.ID(); id != "" {
		d = d.text(`,"trace_id":`, id)
	}
	if len(fields) > 0 {
		d = d.value(`,"errors":`, fields)
	}
	if len(v.Data) > 0 {
		d = d.value(`,"data":`, v.Data)
	}
	return append(d, "}\n"...)
}

// paragraphs returns the lines of a notice after its message.
func paragraphs(notice boundary.Notice) (body markup) {
	_, rest, _ := strings.Cut(notice.String(), "\n")
	for line := range strings.Lines(rest) {
		body += element("p", escape(strings.TrimSpace(line)))
	}
	return body
}
