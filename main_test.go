package staunch_test

import (
	"bufio"
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/staunch/staunch"
	"github.com/staunch/staunch/internal/testkit"
)

const scenarioVariable = "STAUNCH_TEST_SCENARIO"

func TestMain(m *testing.M) {
	if scenario := os.Getenv(scenarioVariable); scenario != "" {
		childMain(scenario)
		return
	}
	testkit.Main(m)
}

// childMain is the main function of a child process.
func childMain(scenario string) {
	svc, err := staunch.New(staunch.Config{Name: "child", FlushLogs: func(context.Context) error {
		fmt.Fprintln(os.Stderr, "flushed")
		if scenario == "bad flush" {
			return errDatabase
		}
		return nil
	}})
	if err != nil {
		panic(err)
	}
	part := staunch.Part{Name: "part", Run: func(ctx context.Context) error {
		log.Print("running, and could not ", errDatabase)
		return untilAsked(ctx)
	}}
	switch scenario {
	case "failure":
		part.Run = panicking
	case "stuck":
		part.Drain = untilAsked
	case "fatal before Main":
		svc.Cleanup("slow", after(50*time.Millisecond, func(context.Context) error { return nil })) // time for Main to get ahead
		svc.Fatal(errDatabase)
	case "fatal without Main":
		svc.Fatal(errDatabase)
		select {}
	}
	svc.Main(part)
}

func TestProcessExitsWithTheRightStatus(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows cannot send these signals")
	}
	for _, c := range []struct {
		scenario string
		signal   os.Signal
		status   int
		last     string
	}{
		{"interrupted", os.Interrupt, 0, "flushed"},
		{"terminated", syscall.SIGTERM, 0, "flushed"},
		{"bad flush", syscall.SIGTERM, 1, "flush logs"},
		{"stuck", syscall.SIGTERM, -1, "draining"}, // killed by the second signal
		{"failure", nil, 1, "flushed"},
		{"fatal before Main", nil, 1, "flushed"},
		{"fatal without Main", nil, 1, "flushed"},
	} {
		t.Run(c.scenario, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			child := exec.CommandContext(ctx, os.Args[0])
			child.Env = append(os.Environ(), scenarioVariable+"="+c.scenario, "GORACE=atexit_sleep_ms=0", "GOCOVERDIR="+t.TempDir())
			stderr, err := child.StderrPipe()
			check(t, err)
			check(t, child.Start())
			var lines []string
			for scanner := bufio.NewScanner(stderr); scanner.Scan(); {
				line := scanner.Text()
				lines = append(lines, line)
				if strings.Contains(line, `"msg":"running`) || c.scenario == "stuck" && strings.Contains(line, `"msg":"draining"`) {
					check(t, child.Process.Signal(c.signal))
				}
			}
			err = child.Wait()
			output := strings.Join(lines, "\n")
			if ctx.Err() != nil || child.ProcessState.ExitCode() != c.status || !strings.Contains(output, `"service":"child"`) ||
				!strings.Contains(lines[len(lines)-1], c.last) || strings.Contains(output, password) {
				t.Errorf("got %v, want status %d and last %q:\n%s", err, c.status, c.last, output)
			}
		})
	}
}
