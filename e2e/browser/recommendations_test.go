package browser

import (
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/staunch/staunch/chaos"
)

func TestDegradedRecommendationsAreMarkedAndCheckoutWorks(t *testing.T) {
	p := open(t)
	p.await(`document.querySelector("#suggestions li")`)
	p.Recommender.Faults.Set(chaos.Hang().Forever())
	p.do(chromedp.Navigate(p.ShopURL))
	p.await(`document.querySelector("#sku option") && document.querySelector("#suggestions li")`)
	if p.text("#degraded") == "" {
		t.Error("the stand-in is shown with no note")
	}
	p.expect("#notice", "")
	p.press("customer")
	p.press("buy")
	p.expect("#title", "Thank you")
}
