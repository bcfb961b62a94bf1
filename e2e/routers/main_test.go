package routers_test

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/staunch/staunch"
	"github.com/staunch/staunch/internal/testkit"
	"github.com/staunch/staunch/observe"
)

func TestMain(m *testing.M) {
	gin.SetMode(gin.TestMode)
	testkit.Main(m)
}

// site is a protected router on loopback, for one request.
type site struct {
	*httptest.Server
	log   testkit.Log
	ended chan observe.Event
}

func serve(t *testing.T, build func(*staunch.Service) http.Handler) *site {
	s := &site{ended: make(chan observe.Event, 8)}
	observer := observe.Func(func(_ context.Context, event observe.Event) { s.ended <- event })
	s.Server = httptest.NewServer(build(newService(staunch.Config{Logger: s.log.Logger(), Observer: observer})))
	s.Client().Timeout = time.Minute
	t.Cleanup(s.Close)
	return s
}

func (s *site) send(t *testing.T, method, path, body string) *http.Response {
	t.Helper()
	req, err := http.NewRequestWithContext(t.Context(), method, s.URL+path, strings.NewReader(body))
	check(t, err)
	req.Header.Set("Content-Type", "application/json")
	resp, err := s.Client().Do(req)
	check(t, err)
	t.Cleanup(func() { resp.Body.Close() })
	return resp
}

// expectWork checks the request's unit of work and its log; "" is no error.
func (s *site) expectWork(t *testing.T, operation, code string) {
	t.Helper()
	if event := <-s.ended; event.Name != operation || event.Verdict.Code != code || event.Nested {
		t.Errorf("got %+v, want %q to end with %q", event, operation, code)
	}
	records := s.log.Records()
	if code == "" && len(records) != 0 || code != "" && (len(records) != 1 || records[0].Text("operation") != operation) {
		t.Errorf("want one record for an error and none otherwise, got:\n%s", &s.log)
	}
}

const secret = "hunter2"

func expectProblem(t *testing.T, resp *http.Response, status int, code string) {
	t.Helper()
	body, err := io.ReadAll(resp.Body)
	check(t, err)
	var problem struct {
		Code      string
		RequestID string `json:"request_id"`
	}
	if err := json.Unmarshal(body, &problem); err != nil || resp.StatusCode != status || problem.Code != code ||
		resp.Header.Get("Content-Type") != "application/problem+json" || problem.RequestID != resp.Header.Get("X-Request-Id") ||
		strings.Contains(string(body), secret) {
		t.Errorf("got %d %v %s, want %d %s", resp.StatusCode, resp.Header, body, status, code)
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
