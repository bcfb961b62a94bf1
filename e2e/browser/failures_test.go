package browser

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/staunch/staunch/chaos"
	"github.com/staunch/staunch/examples/shop/orders"
)

func TestEachFailureIsToldApartAndTheButtonWorksAgain(t *testing.T) {
	const mayExist = "Your order may have been placed. Check before you buy again."
	for name, test := range map[string]struct {
		cause                  func(*tab)
		title, message, advice string
	}{
		"signed out": {cause: func(p *tab) {
			p.do(chromedp.Reload())
			p.await(`document.querySelector("#sku option")`)
		}, title: "Not signed in", message: "You need to sign in."},
		"expired":   {cause: func(p *tab) { p.press("expire") }, title: "Session expired", message: "Your session has expired. Sign in again."},
		"forbidden": {cause: func(p *tab) { p.press("visitor") }, title: "Not allowed", message: "Only customers may place orders."},
		"declined":  {cause: func(p *tab) { p.fill("card", "declined") }, title: "That did not work", message: "The card was declined."},
		"in Ukrainian": {cause: func(p *tab) {
			p.fill("card", "declined")
			p.fill("language", "uk")
		}, title: "That did not work", message: "Картку відхилено."},
		"a bug": {cause: func(p *tab) {
			p.Database.Faults.Set(chaos.Error(errors.New("postgres://shop:hunter2@db.example")))
		}, title: "That did not work", message: "Something went wrong on our side."},
		"unconfirmed": {cause: func(p *tab) {
			p.Provider.Faults.Set(chaos.LoseResponse())
		}, title: "Payment not confirmed", message: "The payment may have gone through. Check the order's receipt before you pay again."},
		"offline": {cause: func(p *tab) { p.setOffline(true) }, title: "You are offline", advice: "Reconnect, then try again."},
		"the answer is cut": {cause: func(p *tab) {
			p.intercept(func(w http.ResponseWriter, r *http.Request, shop http.Handler) {
				chaos.Handler(chaos.NewScript(chaos.CutBody(5)), shop).ServeHTTP(w, r)
			})
		}, title: "No answer from the shop", advice: mayExist},
		"a gateway answers": {cause: func(p *tab) {
			p.intercept(func(w http.ResponseWriter, r *http.Request, shop http.Handler) {
				shop.ServeHTTP(httptest.NewRecorder(), r)
				http.Error(w, `{"detail":"upstream 10.0.0.7 is down"}`, http.StatusBadGateway)
			})
		}, title: "No answer from the shop", advice: mayExist},
	} {
		t.Run(name, func(t *testing.T) {
			p := open(t)
			p.press("customer")
			test.cause(p)
			p.press("buy")
			p.expect("#title", test.title)
			p.expect("#message", test.message)
			p.expect("#advice", test.advice)
			if answered := test.message != ""; answered {
				p.expect("#reference", reference(1))
			} else {
				p.expect("#reference-line", "")
			}

			p.setOffline(false)
			p.press("customer")
			p.fill("card", "visa")
			p.press("buy")
			p.expect("#title", "Thank you")
			p.expect("#reference-line", "")
		})
	}
}

func TestFieldErrorsAppearUnderTheirFieldsUntilTheyAreMended(t *testing.T) {
	p := open(t)
	p.press("customer")
	p.fill("quantity", "0")
	p.fill("card", "")
	p.press("buy")
	p.expect("#sku-error", "")
	p.expect("#quantity[aria-invalid] + p", "Must be from 1 to 100.")
	p.expect("#card[aria-invalid] + p", "Is required.")

	p.fill("quantity", "2")
	p.fill("card", "visa")
	p.press("buy")
	p.expect("#message", "Order 1 is paid: 2 × mug, $24.00.")
	if n := p.count("[aria-invalid], .field-error:not(:empty)"); n > 0 {
		t.Errorf("%d marks remain", n)
	}
}

func TestAnUnconfirmedPaymentLinksToItsReceipt(t *testing.T) {
	p := open(t)
	p.press("customer")
	p.Provider.Faults.Set(chaos.LoseResponse())
	p.press("buy")
	p.expect(`#more[href="orders/1/receipt"]`, "Receipt for order 1")
}

func TestNavigatingToAnErrorGetsAPage(t *testing.T) {
	p := open(t)
	for path, message := range map[string]string{"/orders/7": "No such order.", "/nowhere": "There is nothing at this address."} {
		resp := run(p, chromedp.NavigateResponse(p.ShopURL+path))
		p.expect("h1", message)
		id, _ := resp.Headers["X-Request-Id"].(string)
		if body := p.text("body"); resp.Status != http.StatusNotFound || resp.MimeType != "text/html" || id == "" || !strings.Contains(body, id) {
			t.Errorf("%s: %d %s, id %q:\n%s", path, resp.Status, resp.MimeType, id, body)
		}
	}
}

func TestMarkupInAnErrorStaysText(t *testing.T) {
	const markup = `<b class="injected">mug</b>`
	inMessage := chaos.Error(&orders.OutOfStockError{SKU: markup})
	inField := chaos.Error(&orders.InvalidCartError{Problems: []orders.Problem{{Field: "card", Message: markup}}})
	p := open(t)
	p.press("customer")
	for _, reach := range []func(){
		func() { p.press("buy") },
		func() { p.do(chromedp.Navigate(p.ShopURL + "/orders/1")) },
	} {
		for _, fault := range []chaos.Fault{inMessage, inField} {
			p.Database.Faults.Set(fault)
			reach()
			if body := p.text("body"); !strings.Contains(body, markup) || p.count(".injected") > 0 {
				t.Errorf("the markup is not shown as text:\n%s", body)
			}
		}
	}
}
