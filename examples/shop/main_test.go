package main

import (
	"bufio"
	"context"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/staunch/staunch/examples/shop/app"
	"github.com/staunch/staunch/examples/shop/demo"
	"github.com/staunch/staunch/examples/shop/session"
	"github.com/staunch/staunch/internal/testkit"
)

const runMain = "SHOP_TEST_RUN_MAIN"

func TestMain(m *testing.M) {
	if os.Getenv(runMain) != "" {
		main()
		return
	}
	testkit.Main(m)
}

// shop returns the real command, as a process of its own.
func shop(t *testing.T, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, os.Args[0], args...)
	cmd.Env = append(os.Environ(), runMain+"=1")
	return cmd
}

func TestTheTourExitsZero(t *testing.T) {
	if out, err := shop(t, "-tour").CombinedOutput(); err != nil || !strings.Contains(string(out), "went as promised") {
		t.Errorf("%v\n%s", err, out)
	}
}

func TestMisuseIsExplained(t *testing.T) {
	busy, err := net.Listen("tcp", demo.FreePort)
	if err != nil {
		t.Fatal(err)
	}
	defer busy.Close()
	for arg, want := range map[string]string{
		"-addr=" + busy.Addr().String(): "Choose another address with -addr",
		"tour":                          `unexpected argument "tour"`,
	} {
		if out, err := shop(t, arg).CombinedOutput(); err == nil || !strings.Contains(string(out), want) {
			t.Errorf("%s: %v\n%s", arg, err, out)
		}
	}
}

func TestTheShopServesUntilItIsInterrupted(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("a process cannot be sent an interrupt")
	}
	cmd := shop(t, "-addr", demo.FreePort)
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	first, err := bufio.NewReader(stdout).ReadString('\n')
	urls := regexp.MustCompile(`http://127\.0\.0\.1:\d+`).FindAllString(first, -1)
	if len(urls) != 2 {
		t.Fatalf("got %q, %v", first, err)
	}
	shop, provider := urls[0], urls[1]
	if !testkit.Eventually(func() bool { return strings.HasPrefix(send(t, shop+"/ready", ""), "200") }) {
		t.Fatal("never ready")
	}

	for _, step := range []struct{ url, body, want string }{
		{shop + "/orders", `{"sku":"teapot","quantity":2,"card":"visa"}`, `"data":{"available":"1","sku":"teapot"}`},
		{shop + "/orders", `{"quantity":"two"}`, `"field":"quantity"`},
		{shop + "/orders", `{"sku":"mug","quantity":1,"card":"declined"}`, "card_declined"},
		{shop + "/orders/1", "", `"status":"cancelled"`},
		{shop + "/orders/1/receipt", "", "receipt_not_found"},
		{shop + "/orders/9/receipt", "", "order_not_found"},
		{provider + "/faults", `{"fault":"gremlins"}`, "400 Bad Request"},
		{provider + "/faults", `{"fault":"lose_response"}`, "200 OK"},
		{shop + "/orders", `{"sku":"teapot","quantity":1,"card":"visa"}`, "payment_unconfirmed"},
		{shop + "/stock", "", `"teapot":{"cents":4500,"available":0}`},
		{provider + "/charges", `{"cents":1}`, "401 Unauthorized"},
		{provider + "/ledger", "", `[{"id":"ch_1","reference":"2","cents":4500}]`},
	} {
		if got := send(t, step.url, step.body); !strings.Contains(got, step.want) {
			t.Errorf("%s %s: got %s, want %s", step.url, step.body, got, step.want)
		}
	}

	if err := cmd.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	if err := cmd.Wait(); err != nil {
		t.Errorf("did not drain: %v", err)
	}
}

func TestThePrintedLinesWork(t *testing.T) {
	for _, tool := range []string{"sh", "curl"} {
		if _, err := exec.LookPath(tool); err != nil {
			t.Skip(err)
		}
	}
	d, err := demo.New(demo.FreePort, new(testkit.Log).Logger(), app.New)
	if err != nil {
		t.Fatal(err)
	}
	var running sync.WaitGroup
	t.Cleanup(running.Wait)
	running.Go(func() {
		if err := d.Service.Run(t.Context(), d.Parts...); err != nil {
			t.Error(err)
		}
	})

	script := strings.Join(regexp.MustCompile(`(?m)^  .*$`).FindAllString(greeting(d), -1), "\n")
	wants := []string{`"paid"`, "card_declined", "invalid_cart", "Такого замовлення немає.", "payment_unconfirmed", `"ch_2"`, "dependency_unavailable", `"source":"default"`}
	if _, err := exec.LookPath("grpcurl"); err == nil {
		wants = append(wants, "ORDER_NOT_FOUND")
	} else {
		t.Logf("the gRPC line is not checked: %v", err)
	}
	out, err := exec.CommandContext(t.Context(), "sh", "-c", script).CombinedOutput()
	for _, want := range wants {
		if err != nil || !strings.Contains(string(out), want) {
			t.Fatalf("got %v, want %s in:\n%s", err, want, out)
		}
	}
}

// send gets url, or posts a body to it, and returns the status and the answer.
func send(t *testing.T, url, body string) string {
	t.Helper()
	method := http.MethodGet
	if body != "" {
		method = http.MethodPost
	}
	req, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Authorization", "Bearer "+session.DemoToken)
	req.Close = true
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	answer, err := io.ReadAll(resp.Body)
	if err != nil {
		t.Fatal(err)
	}
	return resp.Status + " " + string(answer)
}
