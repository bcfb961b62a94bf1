package staunchhttp_test

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/staunch/staunch/staunchhttp"
)

func serverCountingBody(w http.ResponseWriter, r *http.Request) error {
	n, err := io.CopyBuffer(struct{ io.Writer }{io.Discard}, r.Body, make([]byte, 1<<20))
	if err != nil {
		return err
	}
	fmt.Fprint(w, n)
	return r.Context().Err()
}

const serverDownload = 8 << 20 // more than HTTP/2 lets a client leave unread

func serverSendingMuch(w http.ResponseWriter, r *http.Request) error {
	if _, err := w.Write(make([]byte, serverDownload)); err != nil {
		return err
	}
	return r.Context().Err()
}

func TestServedSlowUploadIsNotCut(t *testing.T) {
	servedOverBoth(t, func(t *testing.T, s *served) {
		s.handle(serverCountingBody)
		body, upload := io.Pipe()
		go func() {
			for range 10 {
				time.Sleep(50 * time.Second)
				fmt.Fprint(upload, "x")
			}
			upload.CloseWithError(nil)
		}()
		s.wantOK(s.send(t.Context(), http.MethodPost, "/", body), "10")
	})
}

func TestServedSlowUploadInOneChunkIsNotCut(t *testing.T) {
	servedOver(t, "HTTP1", func(t *testing.T, s *served) {
		s.handle(serverCountingBody)
		conn := s.dial("POST / HTTP/1.1\r\nHost: a\r\nTransfer-Encoding: chunked\r\n\r\n100000\r\n")
		go func() {
			for range 1 << 10 {
				time.Sleep(time.Second)
				fmt.Fprint(conn, strings.Repeat("x", 1<<10))
			}
			fmt.Fprint(conn, "\r\n0\r\n\r\n")
		}()
		resp, err := http.ReadResponse(bufio.NewReader(conn), nil)
		if serverCheck(t, err); resp.StatusCode != http.StatusOK {
			t.Errorf("status = %d", resp.StatusCode)
		}
	})
}

func TestServedStalledUploadGetsA408(t *testing.T) {
	servedOverBoth(t, func(t *testing.T, s *served) {
		s.handle(serverCountingBody)
		body, upload := io.Pipe()
		defer upload.CloseWithError(nil)
		go fmt.Fprint(upload, "x")
		s.wantProblem(s.send(t.Context(), http.MethodPost, "/", body), 408, "request_timeout")
		time.Sleep(time.Second) // net/http lingers before it closes
		s.wantRecord("DEBUG", "request_timeout")
	})
}

func TestServedUnreadUploadThatStallsLosesItsConnection(t *testing.T) {
	for _, handler := range []staunchhttp.HandlerFunc{
		serverReturning(nil),
		func(_ http.ResponseWriter, r *http.Request) error { r.Body.Close(); return nil },
		serverSendingMuch,
	} {
		servedOver(t, "HTTP1", func(t *testing.T, s *served) {
			s.handle(handler)
			conn := s.dial("POST / HTTP/1.1\r\nHost: a\r\nContent-Length: 9\r\n\r\nx")
			serverCheck(t, conn.SetDeadline(time.Now().Add(time.Hour)))
			if _, err := io.ReadAll(conn); err != nil {
				t.Errorf("the connection was kept: %v", err)
			}
		})
	}
}

func TestServedBrokenUploadIsTheClientsFault(t *testing.T) {
	for rest, code := range map[string]string{"Content-Length: 9\r\n\r\nx": "cancelled", "Transfer-Encoding: chunked\r\n\r\nnonsense\r\n": "invalid_argument"} {
		servedOver(t, "HTTP1", func(_ *testing.T, s *served) {
			s.handle(serverCountingBody)
			conn := s.dial("POST / HTTP/1.1\r\nHost: a\r\n" + rest)
			time.Sleep(time.Second)
			conn.Close()
			s.wantRecord("DEBUG", code)
			time.Sleep(time.Second) // net/http lingers before it closes
		})
	}
}

func TestServedSlowDownloadIsNotCut(t *testing.T) {
	servedOverBoth(t, func(t *testing.T, s *served) {
		s.handle(serverSendingMuch)
		resp, err := s.client.Get(serverURL)
		serverCheck(t, err)
		defer resp.Body.Close()
		for range serverDownload / (64 << 10) {
			time.Sleep(50 * time.Second)
			_, err := io.CopyN(io.Discard, resp.Body, 64<<10)
			serverCheck(t, err)
		}
		s.wantSilence()
	})
}

func TestServedStalledDownloadIsCut(t *testing.T) {
	servedOverBoth(t, func(t *testing.T, s *served) {
		s.handle(serverSendingMuch)
		resp, err := s.client.Get(serverURL)
		serverCheck(t, err)
		defer resp.Body.Close()
		time.Sleep(2 * time.Minute)
		s.wantRecord("DEBUG", "cancelled")
		if _, err := io.Copy(io.Discard, resp.Body); err == nil {
			t.Error("the download looked complete")
		}
	})
}

func TestServedShortResponseThatIsNeverReadLosesItsConnection(t *testing.T) {
	servedOver(t, "HTTP1", func(t *testing.T, s *served) {
		s.handle(serverReturning(nil))
		conn := s.dial("GET / HTTP/1.1\r\nHost: a\r\nConnection: close\r\n\r\n")
		time.Sleep(3 * time.Minute)
		if got, err := io.ReadAll(conn); len(got) > 0 || err != nil {
			t.Errorf("the server was still sending: %q, %v", got, err)
		}
	})
}

func TestServedDeadlinesDoNotReachTheNextRequestOnAConnection(t *testing.T) {
	servedOver(t, "HTTP1", func(t *testing.T, s *served) {
		s.handle(serverReturning(nil))
		conn := s.dial("")
		for range 2 {
			fmt.Fprint(conn, "POST / HTTP/1.1\r\nHost: a\r\nContent-Length: 6\r\n\r\nunread")
			_, err := http.ReadResponse(bufio.NewReader(conn), nil)
			serverCheck(t, err)
			time.Sleep(time.Hour)
		}
	})
}

func TestServedStreamMayBeQuiet(t *testing.T) {
	servedOverBoth(t, func(_ *testing.T, s *served) {
		s.handle(func(w http.ResponseWriter, r *http.Request) error {
			for range 3 {
				fmt.Fprint(w, "tick ")
				w.(http.Flusher).Flush()
				time.Sleep(time.Hour)
			}
			return r.Context().Err()
		})
		s.wantOK(s.get("/"), "tick tick tick ")
	})
}

func TestServedHandlerThatDoesNothingIsTimedOut(t *testing.T) {
	servedOverBoth(t, func(t *testing.T, s *served) {
		s.handle(serverAwaitingContext)
		s.wantProblem(s.get("/"), 504, "timeout")
		if record := s.wantRecord("ERROR", "timeout"); record["duration"] != float64(time.Minute) {
			t.Errorf("record = %v", record)
		}
	})
}

func TestAStalledTransferIsEndedUnderAShortDeadlineToo(t *testing.T) {
	for request, handler := range map[string]staunchhttp.HandlerFunc{
		"POST / HTTP/1.1\r\nContent-Length: 9": serverCountingBody,
		"GET / HTTP/1.1":                       serverSendingMuch,
	} {
		servedOver(t, "HTTP1", func(t *testing.T, s *served) {
			ended := make(chan time.Time, 1)
			s.handle(func(w http.ResponseWriter, r *http.Request) error {
				defer func() { ended <- time.Now() }()
				return handler(w, r)
			})
			start := time.Now()
			s.dial(request + "\r\nHost: a\r\nRequest-Timeout-Ms: 1000\r\n\r\n")
			if took := (<-ended).Sub(start); took != time.Minute {
				t.Errorf("%q ended after %v", request, took)
			}
			time.Sleep(3 * time.Minute) // for the answer, which nobody reads
		})
	}
}
