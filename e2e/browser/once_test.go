package browser

import (
	"net/http"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"

	"github.com/staunch/staunch/chaos"
)

// click sends the nth click of a quick series to the button.
func (p *tab) click(n int) {
	p.t.Helper()
	at := run(p, chromedp.Evaluate[[2]float64](`buy.scrollIntoView(), (r => [r.x + r.width/2, r.y + r.height/2])(buy.getBoundingClientRect())`))
	p.do(chromedp.MouseClickXY(at[0], at[1], chromedp.ClickCount(n)))
}

func (p *tab) expectOneOrder() {
	p.t.Helper()
	p.settle()
	p.expect("#title", "Thank you")
	if sent, charged := p.checkouts.Load(), len(p.Provider.Ledger()); sent != 1 || charged != 1 {
		p.t.Errorf("%d orders were sent, and %d charged", sent, charged)
	}
}

func TestClicksWhileAnOrderIsInFlightSendNothing(t *testing.T) {
	p := open(t)
	p.press("customer")
	release := make(chan struct{})
	p.intercept(func(w http.ResponseWriter, r *http.Request, shop http.Handler) {
		select {
		case <-release:
			shop.ServeHTTP(w, r)
		case <-t.Context().Done():
		}
	})
	for _, n := range []int{1, 2, 1} {
		p.click(n)
	}
	if p.count("#buy[aria-disabled]") != 1 {
		t.Error("the button does not look busy")
	}
	close(release)
	p.expectOneOrder()
}

func TestADoubleClickSendsOneOrderEvenIfTheAnswerComesBetweenItsClicks(t *testing.T) {
	p := open(t)
	p.press("customer")
	p.click(1)
	p.settle()
	p.click(2)
	p.expectOneOrder()
}

func TestAnOrderThatTheBrowserSendsAgainIsChargedOnce(t *testing.T) {
	p := open(t)
	p.press("customer") // leaves a connection to be used again
	p.intercept(func(w http.ResponseWriter, r *http.Request, shop http.Handler) {
		chaos.Handler(chaos.NewScript(chaos.LoseResponse()), shop).ServeHTTP(w, r)
	})
	p.press("buy")
	if charges := p.Provider.Ledger(); len(charges) != 1 {
		t.Errorf("one click made the charges %v", charges)
	}
	if resent := p.checkouts.Load() > 1; resent {
		p.expect("#title", "Payment not confirmed")
	} else {
		p.expect("#title", "No answer from the shop")
	}
}

func TestHoldingEnterSendsOneOrder(t *testing.T) {
	p := open(t)
	p.press("customer")
	p.do(chromedp.Focus(chromedp.ID("card")))
	for _, repeat := range []bool{false, true, true} {
		key := input.DispatchKeyEventParams{Type: "keyDown", Key: "Enter", Text: "\r", AutoRepeat: &repeat}
		if _, err := chromedp.Call(p.ctx, input.DispatchKeyEvent, key); err != nil {
			t.Fatal(err)
		}
		p.settle()
	}
	p.expectOneOrder()
}
