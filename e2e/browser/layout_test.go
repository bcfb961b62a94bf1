package browser

import (
	"flag"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/chromedp/chromedp"
)

var screenshots = flag.String("screenshots", "", "a `directory` in which to save pictures of the page")

func TestAnErrorIsInViewAtAnyWidth(t *testing.T) {
	for name, size := range map[string][2]int64{"desktop": {1280, 800}, "phone": {360, 740}} {
		t.Run(name, func(t *testing.T) {
			p := open(t)
			p.do(chromedp.EmulateViewport(size[0], size[1]))
			p.press("customer")
			p.fill("quantity", "0")
			p.fill("card", "")
			p.intercept(func(w http.ResponseWriter, r *http.Request, shop http.Handler) {
				r.Header.Del("X-Request-Id") // for an id of the usual length
				shop.ServeHTTP(w, r)
			})
			p.press("buy")
			p.expect("#message", "The cart is not valid.")
			if !run(p, chromedp.Evaluate[bool](`document.documentElement.scrollWidth <= innerWidth && notice.getBoundingClientRect().bottom <= innerHeight + 1`)) {
				t.Error("the page scrolls sideways, or the error is below the window")
			}
			if *screenshots != "" {
				if err := os.WriteFile(filepath.Join(*screenshots, "shop-"+name+".png"), run(p, chromedp.FullScreenshot(100)), 0o666); err != nil {
					t.Error(err)
				}
			}
		})
	}
}
