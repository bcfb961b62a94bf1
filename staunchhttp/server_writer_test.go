package staunchhttp_test

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/staunch/staunch/staunchhttp"
)

func TestServedFlushIsNotBufferedUnderATimeout(t *testing.T) {
	servedOverBoth(t, func(t *testing.T, s *served) {
		received := make(chan struct{})
		s.serve(staunchhttp.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) error {
			w.Header().Set("X-Stream", "yes")
			w.WriteHeader(http.StatusAccepted)
			fmt.Fprint(w, "first\n")
			c := http.NewResponseController(w)
			err := errors.Join(c.SetReadDeadline(time.Time{}), c.SetWriteDeadline(time.Time{}), c.EnableFullDuplex(), c.Flush())
			<-received
			return err
		}), &staunchhttp.Options{Timeout: time.Hour})
		resp, err := s.client.Get(serverURL)
		serverCheck(t, err)
		defer resp.Body.Close()
		line, err := bufio.NewReader(resp.Body).ReadString('\n')
		close(received)
		if resp.StatusCode != 202 || resp.Header.Get("X-Stream") != "yes" || line != "first\n" {
			t.Errorf("got %d %v %q, %v", resp.StatusCode, resp.Header, line, err)
		}
		s.wantSilence()
	})
}

func TestServedHijackThatIsRefusedLeavesRoomForAnAnswer(t *testing.T) {
	servedOver(t, "HTTP2", func(_ *testing.T, s *served) {
		s.handle(func(w http.ResponseWriter, _ *http.Request) error {
			_, _, err := http.NewResponseController(w).Hijack()
			return err
		})
		s.wantProblem(s.get("/"), 501, "unimplemented")
	})
}

func TestServedHijackedConnectionOutlivesItsHandler(t *testing.T) {
	servedOver(t, "HTTP1", func(t *testing.T, s *served) {
		s.handle(func(w http.ResponseWriter, _ *http.Request) error {
			conn, _, err := http.NewResponseController(w).Hijack()
			time.AfterFunc(time.Hour, func() { fmt.Fprint(conn, "later"); conn.Close() })
			return err
		})
		if got, err := io.ReadAll(s.dial("GET / HTTP/1.1\r\nHost: a\r\n\r\n")); string(got) != "later" {
			t.Errorf("got %q, %v", got, err)
		}
	})
}

func TestServedCloseNotifyIsThereForRoutersThatAssertIt(t *testing.T) {
	servedOver(t, "HTTP1", func(t *testing.T, s *served) {
		handler := staunchhttp.Server(s.svc, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprint(w, w.(interface{ CloseNotify() <-chan bool }).CloseNotify() != nil)
		}), nil)
		s.listen(handler)
		s.wantOK(s.get("/"), "true")
		w := httptest.NewRecorder()
		if handler.ServeHTTP(w, httptest.NewRequest(http.MethodGet, "/", nil)); w.Body.String() != "false" {
			t.Errorf("without a connection: %q", w.Body)
		}
	})
}

func TestServedMisuseOfTheResponseIsOurBug(t *testing.T) {
	for _, misuse := range []func(http.ResponseWriter){
		func(w http.ResponseWriter) { w.Header().Set("Content-Length", "1"); w.(http.Flusher).Flush() },
		func(w http.ResponseWriter) { w.WriteHeader(http.StatusNoContent) },
		func(w http.ResponseWriter) { w.WriteHeader(0) },
	} {
		servedOverBoth(t, func(_ *testing.T, s *served) {
			s.handle(func(w http.ResponseWriter, _ *http.Request) error {
				misuse(w)
				_, err := io.WriteString(w, "too long")
				return err
			})
			s.get("/")
			s.wantRecord("ERROR", "internal")
		})
	}
}

func servedProxyTo(s *served, backend http.HandlerFunc) {
	upstream := servedWith(s.t, false, serverDefaults)
	upstream.listen(backend)
	s.serve(&httputil.ReverseProxy{
		Rewrite:   func(r *httputil.ProxyRequest) { r.SetURL(&url.URL{Scheme: "http", Host: "backend.test"}) },
		Transport: upstream.client.Transport,
		ErrorLog:  log.New(io.Discard, "", 0), ErrorHandler: staunchhttp.Error,
	}, nil)
}

func TestServedReverseProxyPassesBodiesOn(t *testing.T) {
	servedOverBoth(t, func(t *testing.T, s *served) {
		servedProxyTo(s, func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			fmt.Fprint(w, string(body))
		})
		body := strings.Repeat("0123456789", 20_000)
		s.wantOK(s.send(t.Context(), http.MethodPost, "/", strings.NewReader(body)), body)
	})
}

func TestServedReverseProxyAbortsWhenItsBackendDoes(t *testing.T) {
	servedOverBoth(t, func(_ *testing.T, s *served) {
		servedProxyTo(s, func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprint(w, "half")
			w.(http.Flusher).Flush()
			panic(http.ErrAbortHandler)
		})
		s.wantAborted(s.get("/"))
		s.wantSilence()
	})
}

func TestServedReverseProxyUpgradesAndMayThenIdle(t *testing.T) {
	servedOver(t, "HTTP1", func(t *testing.T, s *served) {
		servedProxyTo(s, func(w http.ResponseWriter, _ *http.Request) {
			conn, _, _ := w.(http.Hijacker).Hijack()
			defer conn.Close()
			fmt.Fprint(conn, "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: chat\r\n\r\n")
			time.Sleep(time.Hour)
			fmt.Fprint(conn, "hello")
		})
		if answer := s.get("/", "Connection", "Upgrade", "Upgrade", "chat"); answer.status != 101 || answer.body != "hello" {
			t.Errorf("got %v", answer)
		}
	})
}
