package staunchhttp_test

import (
	"compress/gzip"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/staunch/staunch/staunchhttp"
)

type serverEncoder struct {
	http.ResponseWriter
	to io.Writer
}

func (e serverEncoder) Write(p []byte) (int, error) { return e.to.Write(p) }

var serverMiddleware = map[string]func(*served, http.Handler) http.Handler{
	"gzip": func(_ *served, next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Encoding", "gzip")
			zipper := gzip.NewWriter(w)
			defer zipper.Close() //nolint:errcheck // the client checks the stream
			next.ServeHTTP(serverEncoder{w, zipper}, r)
		})
	},
	"buffer": func(_ *served, next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			buffer := httptest.NewRecorder()
			next.ServeHTTP(buffer, r)
			maps.Copy(w.Header(), buffer.Header())
			w.WriteHeader(buffer.Code)
			fmt.Fprint(w, buffer.Body)
		})
	},
	"recover": func(_ *served, next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			defer func() { _ = recover() }()
			next.ServeHTTP(w, r)
		})
	},
	"timeout": func(_ *served, next http.Handler) http.Handler { return http.TimeoutHandler(next, time.Second, "late") },
	"server":  func(s *served, next http.Handler) http.Handler { return staunchhttp.Server(s.svc, next, nil) },
}

// servedBehindMiddleware tries each kind on either side of the Server.
func servedBehindMiddleware(t *testing.T, handler http.Handler, test func(*served)) {
	for name, wrap := range serverMiddleware {
		t.Run(name+" inside", func(t *testing.T) {
			servedOverBoth(t, func(_ *testing.T, s *served) { s.serve(wrap(s, handler), nil); test(s) })
		})
		if name == "recover" {
			continue // around a Server, it has the last word
		}
		t.Run(name+" outside", func(t *testing.T) {
			servedOverBoth(t, func(_ *testing.T, s *served) { s.listen(wrap(s, staunchhttp.Server(s.svc, handler, nil))); test(s) })
		})
	}
}

func TestServedProblemPassesThroughMiddleware(t *testing.T) {
	for name, handler := range map[string]http.Handler{
		"returned": serverReturning(errServerDatabase),
		"panic":    staunchhttp.HandlerFunc(func(http.ResponseWriter, *http.Request) error { panic(serverDSN) }),
		"Error":    http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { staunchhttp.Error(w, r, errServerDatabase) }),
	} {
		t.Run(name, func(t *testing.T) {
			servedBehindMiddleware(t, handler, func(s *served) {
				problem := s.wantProblem(s.get("/"), 500, "internal")
				if record := s.wantRecord("ERROR", "internal"); record["request_id"] != problem["request_id"] {
					s.t.Errorf("record = %v", record)
				}
			})
		})
	}
}

func TestServedHalfAnswerIsAbortedThroughMiddleware(t *testing.T) {
	servedBehindMiddleware(t, staunchhttp.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) error {
		fmt.Fprint(w, "half")
		return errServerDatabase
	}), func(s *served) {
		s.wantAborted(s.get("/"))
		s.wantRecord("ERROR", "internal")
	})
}

func TestServedTimeoutResponseSurvivesTheHandlersLateError(t *testing.T) {
	servedOverBoth(t, func(t *testing.T, s *served) {
		timeout := http.TimeoutHandler(staunchhttp.HandlerFunc(func(w http.ResponseWriter, r *http.Request) error {
			fmt.Fprint(w, "half")
			time.Sleep(2 * time.Second)
			return r.Context().Err()
		}), time.Second, "late")
		s.handle(func(w http.ResponseWriter, r *http.Request) error {
			timeout.ServeHTTP(w, r)
			time.Sleep(time.Second * 2)
			return nil
		})
		if answer := s.get("/"); answer.status != 503 || answer.body != "late" || answer.err != nil {
			t.Errorf("got %v", answer)
		}
		s.wantRecord("ERROR", "timeout")
	})
}

func TestServerInsideAnotherHasItsOwnLimits(t *testing.T) {
	servedOverBoth(t, func(t *testing.T, s *served) {
		s.serve(staunchhttp.Server(s.svc, staunchhttp.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) error {
			_, err := staunchhttp.ReadJSON[string](r)
			time.Sleep(time.Hour)
			if err != nil {
				return err
			}
			return r.Context().Err()
		}), &staunchhttp.Options{StallTimeout: staunchhttp.Unlimited}), &staunchhttp.Options{MaxJSONBytes: 2})
		s.wantOK(s.send(t.Context(), http.MethodPost, "/", strings.NewReader(`"long enough"`)), "")
	})
}
