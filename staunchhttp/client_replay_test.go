package staunchhttp_test

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"github.com/staunch/staunch/chaos"
	"github.com/staunch/staunch/fault"
	"github.com/staunch/staunch/guard"
)

func clientNoise(size int) string {
	noise := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{1}).Read(noise)
	return string(noise)
}

func TestABodyIsReplayedExactlyOrSentOnce(t *testing.T) {
	const limit = 100_000
	for name, row := range map[string]struct {
		size           int
		sized, getBody bool
		attempts       int
	}{
		"empty":                   {0, false, false, 3},
		"at the limit":            {limit, false, false, 3},
		"at the limit, sized":     {limit, true, false, 3},
		"over the limit":          {limit + 1, false, false, 1},
		"over the limit, sized":   {limit + 1, true, false, 1},
		"over the limit, GetBody": {limit + 1, true, true, 3},
	} {
		t.Run(name, func(t *testing.T) {
			dependencyTestBoth(t, guard.Policy{MaxReplayBytes: limit}, func(t *testing.T, d *dependency) {
				// The wait lets net/http make its last read, which finds the end.
				d.script.Set(chaos.Status(503).Delayed(time.Millisecond).Forever())
				content := clientNoise(row.size)
				bodies := []*clientBody{{Reader: strings.NewReader(content)}}
				req := d.request("PUT", "/", bodies[0])
				if row.sized {
					req.ContentLength = int64(row.size)
				}
				if row.getBody {
					req.GetBody = func() (io.ReadCloser, error) {
						bodies = append(bodies, &clientBody{Reader: strings.NewReader(content)})
						return bodies[len(bodies)-1], nil
					}
				}
				_, err := clientCall(d.Client, req)
				clientWantVerdict(t, err, "dependency_unavailable", fault.MayHaveApplied)
				clientWant(t, "attempts", len(d.requests()), row.attempts)
				for _, r := range d.requests() {
					clientWant(t, "the same bytes", r.body == content, true)
				}
				for _, body := range bodies {
					body.wantClosedOnce(t)
				}
			})
		})
	}
}

func TestABodyIsReplayedExactlyWhereverAttemptsStopReading(t *testing.T) {
	dependencyTest(t, guard.Policy{Budget: guard.Budget{Ratio: guard.Unlimited}, Breaker: guard.Breaker{Disabled: true}}, func(t *testing.T, d *dependency) {
		random := rand.New(rand.NewPCG(1, 2))
		for range 200 {
			content, attempts := clientNoise(random.IntN(3000)), 0
			d.over(clientBase(func(req *http.Request) (*http.Response, error) {
				defer req.Body.Close()
				n, status := len(content)+1, 200
				if attempts++; attempts < 3 {
					n, status = random.IntN(n+1), 503
				}
				got, err := io.ReadAll(io.LimitReader(req.Body, int64(n)))
				clientWantError(t, err, nil)
				clientWant(t, "the same bytes", string(got) == content[:min(n, len(content))], true)
				return &http.Response{StatusCode: status}, nil
			}))
			body := &clientBody{Reader: iotest.DataErrReader(iotest.HalfReader(strings.NewReader(content)))}
			_, err := clientCall(d.Client, d.request("PUT", "/", body))
			clientWantError(t, err, nil)
			body.wantClosedOnce(t)
		}
	})
}

func TestALargeBodySurvivesARefusedConnection(t *testing.T) {
	dependencyTest(t, guard.Policy{MaxReplayBytes: 2}, func(t *testing.T, d *dependency) {
		d.over(chaos.Transport(chaos.NewScript(chaos.Refuse()), d.base))
		body := &clientBody{Reader: strings.NewReader("large")}
		_, err := clientCall(d.Client, d.request("POST", "/", body))
		clientWantError(t, err, nil)
		clientWant(t, "body", d.requests()[0].body, "large")
		body.wantClosedOnce(t)
	})
}

func TestTheBodyOfARejectedCallIsClosed(t *testing.T) {
	dependencyTest(t, guard.Policy{}, func(t *testing.T, d *dependency) {
		d.guard.Trip()
		for _, getBody := range []func() (io.ReadCloser, error){nil, func() (io.ReadCloser, error) { return http.NoBody, nil }} {
			body := &clientBody{Reader: strings.NewReader("pay")}
			req := d.request("POST", "/", body)
			req.GetBody = getBody
			_, err := d.Do(req)
			clientWantError(t, err, guard.ErrBreakerOpen)
			body.wantClosedOnce(t)
		}
	})
}

func TestABodyThatBlocksEndsWithItsAttempt(t *testing.T) {
	dependencyTestBoth(t, guard.Policy{}, func(t *testing.T, d *dependency) {
		reader, _ := io.Pipe()
		body, start := &clientBody{Reader: reader}, time.Now()
		_, err := clientCall(d.Client, d.request("PUT", "/", body))
		clientWantVerdict(t, err, "timeout", fault.MayHaveApplied)
		clientWant(t, "took", time.Since(start), 10*time.Second)
		body.wantClosedOnce(t)
	})
}

func TestAnEarlyAnswerDoesNotWaitForABodyThatBlocks(t *testing.T) {
	dependencyTestBoth(t, guard.Policy{}, func(t *testing.T, d *dependency) {
		d.handler = func(w http.ResponseWriter, _ *http.Request) {
			_ = http.NewResponseController(w).EnableFullDuplex()
			time.Sleep(time.Second)
			w.WriteHeader(503)
			fmt.Fprint(w, "busy")
		}
		reader, _ := io.Pipe()
		body, start := &clientBody{Reader: reader}, time.Now()
		_, err := clientCall(d.Client, d.request("PUT", "/unread", body))
		clientWantError(t, err, guard.ErrNotRepeatable)
		clientWant(t, "took", time.Since(start).Truncate(time.Second), time.Second)
		body.wantClosedOnce(t)
	})
}

func TestABodyMayWaitForTheResponse(t *testing.T) {
	dependencyTestBoth(t, guard.Policy{}, func(t *testing.T, d *dependency) {
		d.handler = func(w http.ResponseWriter, r *http.Request) {
			_ = http.NewResponseController(w).EnableFullDuplex()
			_ = http.NewResponseController(w).Flush()
			_, _ = io.Copy(w, r.Body)
		}
		reader, writer := io.Pipe()
		body := &clientBody{Reader: reader}
		resp := d.start(d.request("POST", "/unread", body))
		defer resp.Body.Close()
		fmt.Fprint(writer, "echo")
		clientWantError(t, writer.Close(), nil)
		echo, err := io.ReadAll(resp.Body)
		clientWantError(t, err, nil)
		clientWant(t, "echo", string(echo), "echo")
		body.wantClosedOnce(t)
	})
}

func TestOurOwnBrokenBodyIsNeitherRetriedNorBlamedOnTheDependency(t *testing.T) {
	errDisk := errors.New("disk failed")
	broken := func() io.ReadCloser {
		return &clientBody{Reader: io.MultiReader(strings.NewReader("half"), iotest.ErrReader(errDisk))}
	}
	for name, spoil := range map[string]func(*http.Request){
		"one-shot":     func(req *http.Request) { req.Body, req.GetBody = broken(), nil },
		"with GetBody": func(req *http.Request) { req.Body = broken() },
		"wrong length": func(req *http.Request) { req.ContentLength = 2 },
	} {
		t.Run(name, func(t *testing.T) {
			dependencyTestBoth(t, guard.Policy{}, func(t *testing.T, d *dependency) {
				d.script.Set(chaos.Hang())
				req := d.request("PUT", "/", strings.NewReader("complete"))
				spoil(req)
				_, err := clientCall(d.Client, req)
				clientWantVerdict(t, err, "internal", fault.MayHaveApplied)
				synctest.Wait()
				clientWant(t, "retried", d.script.Calls() > 1, false)
				clientWant(t, "failures", d.failures(), 0)
			})
		})
	}
	dependencyTest(t, guard.Policy{}, func(t *testing.T, d *dependency) {
		d.script.Set(chaos.Status(503))
		req := d.request("PUT", "/", strings.NewReader("pay"))
		req.GetBody = func() (io.ReadCloser, error) { return nil, errDisk }
		_, err := clientCall(d.Client, req)
		clientWantError(t, err, errDisk)
		clientWantVerdict(t, err, "internal", fault.MayHaveApplied)
	})
}
