package browser

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"

	"github.com/staunch/staunch/examples/shop/app"
	"github.com/staunch/staunch/examples/shop/demo"
	"github.com/staunch/staunch/internal/testkit"
)

// chromium is the one browser that all tests share. It is nil if there is none.
var chromium context.Context

func TestMain(m *testing.M) {
	path, err := exec.LookPath("chromium")
	if err != nil {
		fmt.Println("the browser tests cannot run:", err)
		m.Run()
		return
	}
	options := []chromedp.ExecAllocatorOption{chromedp.ExecPath(path), chromedp.Flag("accept-lang", "en")}
	for flag := range strings.FieldsSeq(`headless disable-gpu disable-quic no-first-run disable-dev-shm-usage
		disable-background-networking disable-component-update disable-sync no-proxy-server hide-scrollbars`) {
		options = append(options, chromedp.Flag(flag, true))
	}
	options = append(options,
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), // it will not start as root otherwise
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	allocator, release := chromedp.NewExecAllocator(context.Background(), options...)
	defer release()
	ctx, quit := chromedp.NewContext(allocator)
	defer quit()
	if err := chromedp.Do(ctx); err != nil {
		panic(fmt.Errorf("start %s: %w", path, err))
	}
	chromium = ctx
	m.Run()
}

// A gateway stands between the browser and the shop, for a checkout.
type gateway func(w http.ResponseWriter, r *http.Request, shop http.Handler)

// tab is the page of a fresh shop.
type tab struct {
	*demo.Demo
	t   *testing.T
	ctx context.Context
	log testkit.Log

	next      atomic.Pointer[gateway] // takes the next checkout only
	checkouts atomic.Int32
}

func open(t *testing.T) *tab {
	t.Helper()
	if chromium == nil {
		if os.Getenv("CI") == "true" {
			t.Fatal("chromium is not on PATH")
		}
		t.Skip("chromium is not on PATH")
	}
	p := &tab{t: t}
	var err error
	if p.Demo, err = demo.New(demo.FreePort, p.log.Logger(), p.build); err != nil {
		t.Fatal(err)
	}
	// The shop stops after the tab has closed, or idle connections would delay it.
	serving, stop := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() {
		if err := p.Service.Run(serving, p.Parts...); err != nil {
			t.Error(err)
		}
	})
	t.Cleanup(func() { stop(); running.Wait() })

	ctx, closeTab := chromedp.NewContext(chromium, chromedp.WithNewBrowserContext())
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	t.Cleanup(func() { closeTab(); cancel() })
	p.ctx = ctx
	p.do(chromedp.Navigate(p.ShopURL))
	p.await(`document.querySelector("#sku option")`)
	return p
}

func (p *tab) build(config app.Config) (*app.App, error) {
	shop, err := app.New(config)
	if err != nil {
		return nil, err
	}
	handler := shop.Handler
	shop.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/orders" {
			handler.ServeHTTP(w, r)
			return
		}
		r.Header.Set("X-Request-Id", reference(p.checkouts.Add(1)))
		if through := p.next.Swap(nil); through != nil {
			(*through)(w, r, handler)
			return
		}
		handler.ServeHTTP(w, r)
	})
	return shop, nil
}

// reference is the request id of a tab's nth checkout.
func reference(n int32) string { return fmt.Sprint("checkout-", n) }

func (p *tab) intercept(through gateway) { p.next.Store(&through) }

func run[T any](p *tab, action chromedp.Action[T]) T {
	p.t.Helper()
	result, err := chromedp.Run(p.ctx, action)
	if err != nil {
		p.t.Fatal(err)
	}
	return result
}

func (p *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	run(p, chromedp.Steps(steps...))
}

func (p *tab) await(condition string) {
	p.t.Helper()
	run(p, chromedp.Poll[bool]("Boolean("+condition+")", chromedp.WithPollingInterval(10*time.Millisecond)))
}

// settle waits until the button can be used.
func (p *tab) settle() {
	p.t.Helper()
	p.await(`document.querySelector("#buy:enabled:not([aria-disabled])")`)
}

func (p *tab) press(id string) {
	p.t.Helper()
	p.do(chromedp.Click(chromedp.ID(id)))
	p.settle()
}

func (p *tab) fill(id, value string) {
	p.t.Helper()
	run(p, chromedp.Evaluate[string](fmt.Sprintf("document.getElementById(%q).value = %q", id, value)))
}

func (p *tab) setOffline(offline bool) {
	p.t.Helper()
	// One command stops requests, and the other tells the page.
	_, blocking := chromedp.Call(p.ctx, network.EmulateNetworkConditionsByRule, network.EmulateNetworkConditionsByRuleParams{
		MatchedNetworkConditions: []*network.Conditions{{Offline: offline, DownloadThroughput: -1, UploadThroughput: -1}},
	})
	_, telling := chromedp.Call(p.ctx, network.OverrideNetworkState, network.OverrideNetworkStateParams{
		Offline: offline, DownloadThroughput: -1, UploadThroughput: -1,
	})
	if err := errors.Join(blocking, telling); err != nil {
		p.t.Fatal(err)
	}
	p.await(fmt.Sprint("navigator.onLine !== ", offline))
}

// text returns what a person can read in an element: nothing, if it is hidden.
func (p *tab) text(selector string) string {
	p.t.Helper()
	return run(p, chromedp.Evaluate[string](fmt.Sprintf(`(e => e.checkVisibility() ? e.innerText : "")(document.querySelector(%q))`, selector)))
}

func (p *tab) expect(selector, want string) {
	p.t.Helper()
	if got := p.text(selector); got != want {
		p.t.Errorf("%s shows %q, want %q", selector, got, want)
	}
}

func (p *tab) count(selector string) int {
	p.t.Helper()
	return run(p, chromedp.Evaluate[int](fmt.Sprintf("document.querySelectorAll(%q).length", selector)))
}
