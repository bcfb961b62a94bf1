package staunchhttp_test

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/staunch/staunch"
	"github.com/staunch/staunch/staunchhttp"
)

const serverChildVariable = "STAUNCH_TEST_SERVER_CHILD"

// serverChild is the main function of a process whose first request is fatal.
func serverChild(t *testing.T) {
	stopped := make(chan struct{})
	svc, err := staunch.New(staunch.Config{Name: "child", Logger: slog.New(slog.DiscardHandler), FlushLogs: func(context.Context) error {
		close(stopped)
		return nil
	}})
	serverCheck(t, err)
	server := staunchhttp.Server(svc, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		svc.Fatal(errServerDatabase)
		fmt.Fprint(w, "finished")
	}), nil)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	serverCheck(t, err)
	fmt.Println(listener.Addr())
	t.Fatal(http.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		server.ServeHTTP(w, r)
		<-stopped // the worst case: the answer is still in net/http's buffer
	})))
}

func TestServedAnswerOutlivesAFatalExitWithoutMain(t *testing.T) {
	if os.Getenv(serverChildVariable) != "" {
		serverChild(t)
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	child := exec.CommandContext(ctx, os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), serverChildVariable+"=1", "GORACE=atexit_sleep_ms=0", "GOCOVERDIR="+t.TempDir())
	stdout, err := child.StdoutPipe()
	serverCheck(t, err)
	serverCheck(t, child.Start())
	var address string
	_, err = fmt.Fscanln(stdout, &address)
	serverCheck(t, err)

	client := &http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: time.Minute}
	resp, err := client.Get("http://" + address)
	serverCheck(t, err)
	defer resp.Body.Close()
	if body, err := io.ReadAll(resp.Body); err != nil || string(body) != "finished" {
		t.Errorf("read %q, %v", body, err)
	}
	output, _ := io.ReadAll(stdout)
	if err := child.Wait(); child.ProcessState.ExitCode() != 1 || len(output) > 0 {
		t.Errorf("the process ended with %v: %s", err, output)
	}
}
