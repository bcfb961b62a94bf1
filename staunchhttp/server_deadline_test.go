package staunchhttp_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/staunch/staunch/boundary"
	"github.com/staunch/staunch/staunchhttp"
)

// servedUsuallyIn10ms hangs on /hang, and has shown how long it usually takes.
func servedUsuallyIn10ms(s *served) {
	s.handle(func(w http.ResponseWriter, r *http.Request) error {
		if r.URL.Path == "/hang" {
			return serverAwaitingContext(w, r)
		}
		time.Sleep(10 * time.Millisecond)
		return nil
	})
	s.wantOK(s.get("/"), "")
}

func TestServedImpatientDeadlineIsNoError(t *testing.T) {
	servedOverBoth(t, func(t *testing.T, s *served) {
		servedUsuallyIn10ms(s)
		if problem := s.wantProblem(s.get("/hang", "Request-Timeout-Ms", "1"), 499, "cancelled"); problem["title"] != "Client Closed Request" {
			t.Errorf("problem = %v", problem)
		}
		s.wantRecord("DEBUG", "cancelled")
	})
}

func TestServedWorkThatHungUntilTheCallersDeadlineIsAnError(t *testing.T) {
	servedOverBoth(t, func(_ *testing.T, s *served) {
		servedUsuallyIn10ms(s)
		s.wantProblem(s.get("/hang", "Request-Timeout-Ms", "5000"), 504, "timeout")
		s.wantRecord("ERROR", "timeout")
	})
}

func TestServedHangUpIsAnErrorOnlyIfTheWorkHadHung(t *testing.T) {
	for after, want := range map[time.Duration][2]string{5 * time.Millisecond: {"DEBUG", "cancelled"}, 5 * time.Second: {"ERROR", "timeout"}} {
		servedOverBoth(t, func(t *testing.T, s *served) {
			servedUsuallyIn10ms(s)
			ctx, cancel := context.WithTimeout(t.Context(), after)
			defer cancel()
			s.wantAborted(s.send(ctx, http.MethodGet, "/hang", nil))
			s.wantRecord(want[0], want[1])
		})
	}
}

func TestServedOwnTimeoutIsAnError(t *testing.T) {
	servedOverBoth(t, func(_ *testing.T, s *served) {
		s.serve(staunchhttp.HandlerFunc(serverAwaitingContext), &staunchhttp.Options{Timeout: time.Millisecond})
		s.wantProblem(s.get("/", "Request-Timeout-Ms", "5000"), 504, "timeout")
		s.wantRecord("ERROR", "timeout")
	})
}

func TestServedCallerCanOnlyShortenTheDeadline(t *testing.T) {
	servedOver(t, "HTTP1", func(_ *testing.T, s *served) {
		s.serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			deadline, _ := r.Context().Deadline()
			fmt.Fprint(w, time.Until(deadline))
		}), &staunchhttp.Options{Timeout: 10 * time.Second})
		s.wantOK(s.get("/", "Request-Timeout-Ms", "250"), "250ms")
		s.wantOK(s.get("/", "X-Envoy-Expected-Rq-Timeout-Ms", "300"), "300ms")
		s.wantOK(s.get("/", "Request-Timeout-Ms", "400", "X-Envoy-Expected-Rq-Timeout-Ms", "300"), "300ms")
		for _, ignored := range []string{"60000", "", "-5", "1.5", "soon", "1e3", "9223372036854775807", strings.Repeat("9", 40)} {
			s.wantOK(s.get("/", "Request-Timeout-Ms", ignored), "10s")
		}
	})
}

func TestServedMalformedIDsAreReplaced(t *testing.T) {
	servedOver(t, "HTTP1", func(t *testing.T, s *served) {
		s.handle(func(w http.ResponseWriter, r *http.Request) error {
			w.Header().Set("Seen", boundary.RequestID(r.Context()))
			return errServerDatabase
		})
		for sent, kept := range map[string]bool{
			"7c9e6679-7425-40de-944b-e07fc1f90ae7": true,
			"":                                     false, "a b": false, `"><script>`: false, "é": false, strings.Repeat("a", 129): false, "password=" + serverPassword: false,
		} {
			answer := s.get("/", "X-Request-Id", sent, "Traceparent", "00-"+strings.Repeat("0", 32)+"-b7ad6b7169203331-01")
			problem, id := s.wantProblem(answer, 500, "internal"), answer.header.Get("Seen")
			if (id == sent) != kept || problem["request_id"] != id || problem["trace_id"] != nil || len(s.log.Where("request_id", id)) != 1 {
				t.Errorf("sent %q, got %v", sent, answer)
			}
		}
	})
}
