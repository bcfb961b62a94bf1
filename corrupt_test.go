package staunch_test

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/staunch/staunch"
	"github.com/staunch/staunch/boundary"
	"github.com/staunch/staunch/contract"
	"github.com/staunch/staunch/staunchhttp"
)

const corruptVariable = "STAUNCH_TEST_CORRUPT"

func corruptLedger() error { contract.Corrupt("the ledger does not balance"); return nil }

// TestCorruptChild is the main function of a child process. It prints its
// address, and does not finish draining until its standard input is closed.
func TestCorruptChild(t *testing.T) {
	mode := os.Getenv(corruptVariable)
	if mode == "" {
		t.Skip("runs only as a child process")
	}
	if mode == "no service" {
		t.Fatal(boundary.New(boundary.Config{}).Do(t.Context(), "audit", func(context.Context) error { return corruptLedger() }), " SURVIVED")
	}
	svc, err := staunch.New(staunch.Config{Name: "child"})
	check(t, err)
	awaitParent := func(context.Context) error { _, err := io.ReadAll(os.Stdin); return err }
	svc.Cleanup("database", func(ctx context.Context) error { defer fmt.Fprintln(os.Stderr, "cleaned up"); return awaitParent(ctx) })

	mux := http.NewServeMux()
	mux.Handle("/audit", staunchhttp.HandlerFunc(func(http.ResponseWriter, *http.Request) error { return corruptLedger() }))
	mux.Handle("/slow", staunchhttp.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) error {
		err := http.NewResponseController(w).Flush()
		<-svc.Draining()
		fmt.Fprint(w, "finished")
		return err
	}))
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	fmt.Println(listener.Addr())
	server := &http.Server{Handler: staunchhttp.Server(svc, mux, nil)}
	if mode == "without Main" {
		t.Fatal(server.Serve(listener), " SURVIVED")
	}
	// The worker drains first, and the server listens meanwhile.
	svc.Main(staunchhttp.Serve(svc, server, listener), staunch.Part{Name: "worker", Run: untilAsked, Drain: awaitParent})
}

func TestCorruptionDrainsTheProcessAndExitsWithStatusOne(t *testing.T) {
	for _, mode := range []string{"under Main", "without Main", "no service"} {
		t.Run(mode, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			child := exec.CommandContext(ctx, os.Args[0], "-test.run=^TestCorruptChild$")
			child.Env = append(os.Environ(), corruptVariable+"="+mode, "GORACE=atexit_sleep_ms=0", "GOCOVERDIR="+t.TempDir())
			var log strings.Builder
			child.Stderr = &log
			stdin, err := child.StdinPipe()
			check(t, err)
			stdout, err := child.StdoutPipe()
			check(t, err)
			check(t, child.Start())
			if mode != "no service" {
				var address string
				_, err = fmt.Fscanln(stdout, &address)
				check(t, err)
				corruptOverHTTP(t, "http://"+address)
			}
			check(t, stdin.Close())
			output, err := io.ReadAll(stdout)
			check(t, err)
			err = child.Wait()
			if child.ProcessState.ExitCode() != 1 || len(output) > 0 || !strings.Contains(log.String(), "broken shared state: the ledger does not balance") ||
				strings.Contains(log.String(), "cleaned up") == (mode == "no service") {
				t.Errorf("got %v:\n%s\n%s", err, output, &log)
			}
		})
	}
}

func corruptOverHTTP(t *testing.T, url string) {
	client := &http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: time.Minute}
	get := func(path string) *http.Response {
		resp, err := client.Get(url + path)
		check(t, err)
		return resp
	}
	want := func(resp *http.Response, status int, applied, text string) {
		defer resp.Body.Close()
		body, err := io.ReadAll(resp.Body)
		if err != nil || resp.StatusCode != status || resp.Header.Get("Request-Applied") != applied ||
			!strings.Contains(string(body), text) || strings.Contains(string(body), "ledger") {
			t.Errorf("got %d %v %s, %v; want %d with %s", resp.StatusCode, resp.Header, body, err, status, text)
		}
	}
	inFlight := get("/slow")
	want(get("/audit"), 500, "", `"code":"internal"`)
	want(get("/audit"), 503, "no", `"code":"unavailable"`)
	want(inFlight, 200, "", "finished")
}
