package staunchhttp_test

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/staunch/staunch"
	"github.com/staunch/staunch/fault"
	"github.com/staunch/staunch/internal/testkit"
	"github.com/staunch/staunch/staunchhttp"
)

const (
	serverPassword = "hunter2-Zq81"
	serverDSN      = "postgres://shop:" + serverPassword + "@db.internal:5432/shop"
	serverURL      = "http://shop.test"
)

var (
	errServerNoOrder  = errors.New("no such order")
	errServerDatabase = errors.New("connect to " + serverDSN)
)

var serverDefaults staunch.Config

type serverQuotaError struct{ detail fault.Detail }

func (*serverQuotaError) Error() string { return "quota of tenant 7 is spent" }

// served is a real server and client, joined in memory so that time can be virtual.
type served struct {
	t      *testing.T
	svc    *staunch.Service
	log    *testkit.Log
	pipes  *testkit.Pipes
	client *http.Client
	http2  bool
}

func serverCheck(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func servedWith(t *testing.T, http2 bool, config staunch.Config) *served {
	s := &served{t: t, log: new(testkit.Log), pipes: testkit.NewPipes(), http2: http2}
	catalog, err := fault.NewCatalog(fault.Config{Rules: []fault.Rule{
		fault.Is(errServerNoOrder, fault.Entry{Code: "order_not_found", Kind: fault.NotFound, Message: "No such order."}),
		fault.As(fault.Entry{Code: "quota_spent", Kind: fault.ResourceExhausted, Status: 420, Message: "Quota spent."},
			func(e *serverQuotaError) fault.Detail { return e.detail }),
	}})
	serverCheck(t, err)
	config.Name, config.Errors, config.Logger = "shop", catalog, s.log.Logger()
	s.svc, err = staunch.New(config)
	serverCheck(t, err)
	s.client = &http.Client{
		Transport:     &http.Transport{DialContext: s.pipes.Dial, Protocols: s.protocols()},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	t.Cleanup(s.client.CloseIdleConnections)
	return s
}

func (s *served) protocols() *http.Protocols {
	p := new(http.Protocols)
	p.SetHTTP1(!s.http2)
	p.SetUnencryptedHTTP2(s.http2)
	return p
}

// servedOver runs test in virtual time.
func servedOver(t *testing.T, protocol string, test func(*testing.T, *served)) {
	t.Run(protocol, func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) { test(t, servedWith(t, protocol == "HTTP2", serverDefaults)) })
	})
}

func servedOverBoth(t *testing.T, test func(*testing.T, *served)) {
	servedOver(t, "HTTP1", test)
	servedOver(t, "HTTP2", test)
}

// listen serves handler as it is. Whatever net/http has to complain of fails the test.
func (s *served) listen(handler http.Handler) {
	var complaints testkit.Log
	server := &http.Server{Handler: handler, Protocols: s.protocols(), ErrorLog: slog.NewLogLogger(complaints.Logger().Handler(), slog.LevelWarn)}
	go server.Serve(s.pipes) //nolint:errcheck // it ends by Close
	s.t.Cleanup(func() {
		serverCheck(s.t, server.Close())
		if text := complaints.String(); text != "" {
			s.t.Errorf("net/http complained: %s", text)
		}
	})
}

func (s *served) serve(handler http.Handler, options *staunchhttp.Options) {
	s.listen(staunchhttp.Server(s.svc, handler, options))
}

func (s *served) handle(fn staunchhttp.HandlerFunc) { s.serve(fn, nil) }

func serverReturning(err error) staunchhttp.HandlerFunc {
	return func(http.ResponseWriter, *http.Request) error { return err }
}

func serverAwaitingContext(_ http.ResponseWriter, r *http.Request) error {
	<-r.Context().Done()
	return r.Context().Err()
}

// servedAnswer is what a client saw. err is set if it saw no whole response.
type servedAnswer struct {
	status int
	header http.Header
	body   string
	err    error
}

// send takes headers as names and values in turn.
func (s *served) send(ctx context.Context, method, path string, body io.Reader, headers ...string) servedAnswer {
	req, err := http.NewRequestWithContext(ctx, method, serverURL+path, body)
	if err != nil {
		return servedAnswer{err: err}
	}
	for i := 0; i < len(headers); i += 2 {
		req.Header.Add(headers[i], headers[i+1])
	}
	resp, err := s.client.Do(req)
	if err != nil {
		return servedAnswer{err: err}
	}
	defer resp.Body.Close()
	text, err := io.ReadAll(resp.Body)
	return servedAnswer{resp.StatusCode, resp.Header, string(text), err}
}

func (s *served) get(path string, headers ...string) servedAnswer {
	return s.send(s.t.Context(), http.MethodGet, path, nil, headers...)
}

// dial sends raw bytes.
func (s *served) dial(request string) net.Conn {
	conn, err := s.pipes.Dial(s.t.Context(), "", "")
	serverCheck(s.t, err)
	s.t.Cleanup(func() { conn.Close() })
	_, err = io.WriteString(conn, request)
	serverCheck(s.t, err)
	return conn
}

func (s *served) wantOK(a servedAnswer, body string) {
	s.t.Helper()
	if a.err != nil || a.status != http.StatusOK || a.body != body {
		s.t.Fatalf("got %d %.200q, %v; want 200 %.200q\n%s", a.status, a.body, a.err, body, s.log)
	}
}

func (s *served) wantProblem(a servedAnswer, status int, code string) (problem map[string]any) {
	s.t.Helper()
	if err := json.Unmarshal([]byte(a.body), &problem); err != nil || a.err != nil || a.status != status || problem["code"] != code ||
		problem["status"] != float64(status) || a.header.Get("Content-Type") != "application/problem+json" {
		s.t.Fatalf("got %d %v %q, %v; want problem %d %s\n%s", a.status, a.header, a.body, a.err, status, code, s.log)
	}
	if id := a.header.Get("X-Request-Id"); id == "" || problem["request_id"] != id {
		s.t.Errorf("the header's id is %q, the body's %v", id, problem["request_id"])
	}
	return problem
}

func (s *served) wantAborted(a servedAnswer) {
	s.t.Helper()
	if a.err == nil || strings.Contains(a.body, "request_id") {
		s.t.Errorf("got %d %q, %v; want a broken response with no problem in it", a.status, a.body, a.err)
	}
}

// wantRecord returns the only record that there is about any request.
func (s *served) wantRecord(level, code string) testkit.Record {
	s.t.Helper()
	synctest.Wait()
	records := s.log.Where("code", code)
	if len(records) != 1 || records[0]["level"] != level || strings.Count(s.log.String(), `"request_id"`) != 1 {
		s.t.Fatalf("want one record, at %s with code %s; got\n%s", level, code, s.log)
	}
	if strings.Contains(s.log.String(), serverPassword) {
		s.t.Errorf("the log holds the password:\n%s", s.log)
	}
	return records[0]
}

func (s *served) wantSilence() {
	s.t.Helper()
	synctest.Wait()
	if text := s.log.String(); text != "" {
		s.t.Errorf("want no record; got\n%s", text)
	}
}
