package tour

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"google.golang.org/grpc/codes"

	"github.com/staunch/staunch/examples/shop/session"
)

// client is a customer's: it has no Staunch, and no kept connection on which
// net/http might resend a request.
var client = &http.Client{Timeout: 15 * time.Second, Transport: &http.Transport{DisableKeepAlives: true}}

// problem is an error's body, as a client reads it.
type problem struct {
	Code, Detail string
	Retryable    bool
	RequestID    string `json:"request_id"`
	Errors       []struct{ Field, Detail string }
	Data         map[string]string
}

// reply is one exchange, as the client saw it.
type reply struct {
	problem
	request       string
	status        int    // 0 if there was no answer
	body, raw     string // raw has the headers too
	providerCalls int    // how many calls it took
	repeats       int    // how often the request was made, if this is the last of many

	grpcCode codes.Code // in place of status, for a gRPC call
	streamed []string   // the messages before it
}

func (s *stage) get(path string) reply      { return s.send(http.MethodGet, path, "") }
func (s *stage) checkout(cart string) reply { return s.send(http.MethodPost, "/orders", cart) }

func (s *stage) send(method, path, body string) reply {
	r := reply{request: method + " " + path}
	calls := s.Provider.Faults.Calls()
	if err := s.exchange(&r, method, path, body); err != nil {
		r.body = err.Error()
		s.promise(r.request+" gets a well-formed answer", false)
	}
	r.providerCalls = s.Provider.Faults.Calls() - calls
	return r
}

func (s *stage) exchange(r *reply, method, path, body string) error {
	req, err := http.NewRequestWithContext(s.ctx, method, s.ShopURL+path, strings.NewReader(body))
	if err != nil {
		return err
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Authorization", "Bearer "+session.DemoToken)
	resp, err := client.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	answer, err := io.ReadAll(resp.Body)
	r.status, r.body = resp.StatusCode, string(answer)
	r.raw = fmt.Sprint(resp.Header, r.body)
	if err != nil || !r.failed() {
		return err
	}
	return json.Unmarshal(answer, &r.problem)
}

func (r reply) failed() bool                    { return r.status >= http.StatusBadRequest || r.grpcCode != codes.OK }
func (r reply) is(status int, code string) bool { return r.status == status && r.Code == code }
func (r reply) owns(record record) bool         { return r.RequestID != "" && record.RequestID == r.RequestID }

func (r reply) lines() []string {
	request := r.request
	if r.repeats > 1 {
		request += fmt.Sprintf(", the last of %d", r.repeats)
	}
	if r.grpcCode != codes.OK {
		return slices.Concat([]string{request}, r.streamed, []string{fmt.Sprint(r.grpcCode, " ", r.Code), "request_id=" + r.RequestID, r.Detail})
	}
	if r.Code == "" {
		return []string{request, fmt.Sprint(r.status, " ", http.StatusText(r.status)), strings.ReplaceAll(r.body, `,"`, `, "`)}
	}
	lines := []string{request, fmt.Sprintf("%d %s, retryable=%t", r.status, r.Code, r.Retryable), "request_id=" + r.RequestID, r.Detail}
	for _, field := range r.Errors {
		lines = append(lines, "- "+field.Field+": "+field.Detail)
	}
	for _, key := range slices.Sorted(maps.Keys(r.Data)) {
		lines = append(lines, "data."+key+"="+r.Data[key])
	}
	return lines
}
