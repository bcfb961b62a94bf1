package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"time"

	cockroach "github.com/cockroachdb/errors"
	"github.com/samber/oops"

	"github.com/staunch/staunch"
	"github.com/staunch/staunch/fault"
	"github.com/staunch/staunch/staunchhttp"
)

var errLedgerDown = errors.New("ledger is down")

func wrapThreeTimes() error {
	return fmt.Errorf("checkout: %w", fmt.Errorf("charge order %s: %w", "ord-4211", fmt.Errorf("write ledger: %w", errLedgerDown)))
}

// sink is a response that keeps only its status.
type sink struct {
	header http.Header
	status int
}

func (s *sink) Header() http.Header            { return s.header }
func (s *sink) WriteHeader(status int)         { s.status = status }
func (s *sink) Write(body []byte) (int, error) { return len(body), nil }

func jsonLogger() *slog.Logger { return slog.New(slog.NewJSONHandler(io.Discard, nil)) }

// byHand writes the same answer and the same record as Staunch, unredacted.
func byHand(name string, fail func() error, describe func(error) slog.Value) contender {
	type problem struct {
		Type      string `json:"type"`
		Title     string `json:"title"`
		Status    int    `json:"status"`
		Detail    string `json:"detail"`
		Code      string `json:"code"`
		Retryable bool   `json:"retryable"`
		RequestID string `json:"request_id"`
	}
	return contender{name, func(func(func())) func() bool {
		logger, start := jsonLogger().With("service", "bench", "version", "1", "environment", "test"), time.Now()
		r := httptest.NewRequest(http.MethodPost, "/checkout", nil)
		return func() bool {
			w, err := &sink{header: http.Header{}}, fail()
			p := problem{"about:blank", "Internal Server Error", http.StatusInternalServerError, "Something went wrong.", "internal", false, "0123456789abcdefghjk"}
			if errors.Is(err, errLedgerDown) {
				p.Title, p.Status, p.Detail, p.Code, p.Retryable = "Service Unavailable", http.StatusServiceUnavailable, "Try again later.", "ledger_down", true
			}
			logger.LogAttrs(r.Context(), slog.LevelError, "operation failed",
				slog.String("operation", "POST /checkout"), slog.String("code", p.Code), slog.String("class", "failure"),
				slog.Duration("duration", time.Since(start)), slog.String("request_id", p.RequestID), slog.Attr{Key: "error", Value: describe(err)},
				slog.String("method", r.Method), slog.String("path", r.URL.Path))
			w.Header().Set("Content-Type", "application/problem+json")
			w.WriteHeader(p.Status)
			return json.NewEncoder(w).Encode(p) == nil && w.status == http.StatusServiceUnavailable
		}
	}}
}

var errorPath = row{
	name: "Wrap three times, classify, render a problem, log", versus: "plain library calls, no redaction", atLeast: 1 / 1.6,
	contenders: []contender{
		{"Staunch", func(cleanup func(func())) func() bool {
			catalog := must(fault.NewCatalog(fault.Config{Rules: []fault.Rule{
				fault.Is(errLedgerDown, fault.Entry{Code: "ledger_down", Kind: fault.Unavailable, Message: "Try again later."}),
			}}))
			svc := must(staunch.New(staunch.Config{Name: "bench", Version: "1", Environment: "test", Errors: catalog, Logger: jsonLogger()}))
			// One request is held open, since its cost belongs to the middleware row.
			inside, done := make(chan *http.Request), make(chan struct{})
			mux := http.NewServeMux()
			mux.HandleFunc("POST /checkout", func(_ http.ResponseWriter, r *http.Request) {
				inside <- r
				<-done
			})
			go staunchhttp.Server(svc, mux, nil).ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(http.MethodPost, "/checkout", nil))
			cleanup(func() { close(done) })
			r := <-inside
			return func() bool {
				w := &sink{header: http.Header{}}
				staunchhttp.Error(w, r, wrapThreeTimes())
				return w.status == http.StatusServiceUnavailable
			}
		}},
		byHand("plain library calls, no redaction", wrapThreeTimes, func(err error) slog.Value { return slog.StringValue(err.Error()) }),
		byHand("cockroachdb/errors, with stacks", func() error {
			return cockroach.Wrap(cockroach.Wrapf(cockroach.Wrap(errLedgerDown, "write ledger"), "charge order %s", "ord-4211"), "checkout")
		}, func(err error) slog.Value { return slog.StringValue(fmt.Sprintf("%+v", err)) }),
		byHand("samber/oops, with stacks", func() error {
			return oops.Wrapf(oops.Wrapf(oops.Wrapf(errLedgerDown, "write ledger"), "charge order %s", "ord-4211"), "checkout")
		}, func(err error) slog.Value { return slog.AnyValue(err) }),
	},
}
