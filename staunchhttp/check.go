package staunchhttp

import (
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"strings"

	"github.com/staunch/staunch/fault"
	"github.com/staunch/staunch/internal/mark"
)

// Check returns nil for a status below 400. Otherwise it reads at most 64 KiB of
// the body, closes it, and returns an error that holds a [*fault.AnswerError].
// For a response from a [Transport], the error speaks for all the attempts.
func Check(resp *http.Response) error {
	if resp.StatusCode < http.StatusBadRequest {
		return nil
	}
	var start []byte
	if resp.Body != nil {
		defer resp.Body.Close()
		start, _ = io.ReadAll(io.LimitReader(resp.Body, maxErrorBody)) // the status is the answer, even if the body breaks off
	}
	if resp.Request != nil {
		if err, ok := resp.Request.Context().Value(callErrorKey{resp}).(error); ok {
			return err
		}
	}
	if followsWrite(resp.Request) {
		return &mark.Mark{Cause: readAnswer(resp, start), Effect: mark.MayHaveApplied}
	}
	return readAnswer(resp, start)
}

// readAnswer interprets an error response, given the start of its body.
func readAnswer(resp *http.Response, body []byte) *fault.AnswerError {
	status, h := resp.StatusCode, resp.Header
	answer := &fault.AnswerError{
		Status: status, Kind: kindOf(status), RequestID: first(h, headerRequestID), RetryAfter: retryAfter(h),
		RetriesSpent: strings.EqualFold(first(h, headerShouldRetry), "false"),
		Refused:      strings.EqualFold(first(h, headerApplied), "no"),
		Replayed:     strings.EqualFold(first(h, headerReplayed), "true"),
	}
	switch status {
	case http.StatusRequestTimeout, http.StatusTooEarly, http.StatusTooManyRequests, statusClientClosed:
		answer.Transient = true
	default:
		answer.Transient = answer.Refused || status >= http.StatusInternalServerError && status != http.StatusNotImplemented
	}
	if mediaType(h) != problemType || !readProblem(body, answer) {
		answer.Body = body[:min(len(body), maxErrorBody)]
	}
	return answer
}

func kindOf(status int) fault.Kind {
	switch status {
	case http.StatusUnauthorized:
		return fault.Unauthenticated
	case http.StatusForbidden:
		return fault.PermissionDenied
	case http.StatusNotFound, http.StatusGone:
		return fault.NotFound
	case http.StatusConflict, http.StatusPreconditionFailed, http.StatusPaymentRequired, http.StatusLocked:
		return fault.FailedPrecondition
	case http.StatusRequestedRangeNotSatisfiable:
		return fault.OutOfRange
	case http.StatusTooManyRequests:
		return fault.ResourceExhausted
	case http.StatusTooEarly:
		return fault.Aborted
	case statusClientClosed:
		return fault.Canceled
	case http.StatusMethodNotAllowed, http.StatusNotImplemented:
		return fault.Unimplemented
	case http.StatusBadGateway, http.StatusServiceUnavailable:
		return fault.Unavailable
	case http.StatusRequestTimeout, http.StatusGatewayTimeout:
		return fault.DeadlineExceeded
	}
	if status < http.StatusInternalServerError {
		return fault.InvalidArgument
	}
	return fault.Internal
}

// members is a JSON object whose members are decoded one by one, because RFC 9457
// has one of the wrong type count as absent.
type members map[string]json.RawMessage

func object(text []byte) (m members, ok bool) {
	err := json.Unmarshal(text, &m)
	return m, err == nil && m != nil
}

func member[T any](m members, name string) (value T, ok bool) {
	var decoded *T
	if json.Unmarshal(m[name], &decoded) != nil || decoded == nil {
		return value, false
	}
	return *decoded, true
}

func (m members) text(name string) string {
	text, _ := member[string](m, name)
	return text
}

func readProblem(body []byte, answer *fault.AnswerError) bool {
	doc, ok := object(body)
	if !ok {
		return false
	}
	if answer.Code = doc.text("code"); answer.Code == "" && doc.text("type") != "about:blank" {
		answer.Code = doc.text("type")
	}
	answer.Message = cmp.Or(doc.text("detail"), doc.text("title"))
	answer.RequestID = cmp.Or(doc.text("request_id"), answer.RequestID)
	if kind, _ := member[fault.Kind](doc, "kind"); kind != 0 {
		answer.Kind = kind
	}
	if retryable, ok := member[bool](doc, "retryable"); ok {
		answer.Transient = retryable
	}
	if data, _ := member[members](doc, "data"); len(data) > 0 {
		answer.Data = make(map[string]string, len(data))
		for name, raw := range data {
			if text, ok := member[string](data, name); ok {
				answer.Data[name] = text
			} else {
				answer.Data[name] = string(raw)
			}
		}
	}
	fields, _ := member[[]json.RawMessage](doc, "errors")
	for _, raw := range fields {
		if f, ok := object(raw); ok {
			answer.Fields.Add(cmp.Or(f.text("field"), f.text("pointer")), f.text("code"), cmp.Or(f.text("detail"), f.text("message")))
		}
	}
	return true
}
