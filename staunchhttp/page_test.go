package staunchhttp_test

import (
	"html"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/staunch/staunch/fault"
	"github.com/staunch/staunch/staunchhttp"
)

const (
	pageBrowser = "text/html,application/xhtml+xml,application/xml;q=0.9,image/avif,*/*;q=0.8"
	pageMarkup  = `</title><script>alert("x")</script>&amp;`
)

// pageOf answers one request, whose headers are names and values in turn.
func pageOf(handler http.Handler, path string, headers ...string) *httptest.ResponseRecorder {
	w, r := httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, path, nil)
	for i := 0; i < len(headers); i += 2 {
		r.Header.Add(headers[i], headers[i+1])
	}
	handler.ServeHTTP(w, r)
	return w
}

func wantPage(t *testing.T, w *httptest.ResponseRecorder, status int, parts ...string) {
	t.Helper()
	h, page := w.Header(), w.Body.String()
	if w.Code != status || h.Get("Content-Type") != "text/html; charset=utf-8" || !strings.HasPrefix(h.Get("Content-Security-Policy"), "default-src 'none'") ||
		strings.Contains(page, "<script") || strings.Contains(page, serverPassword) {
		t.Errorf("got %d %v\n%s", w.Code, h, page)
	}
	for _, part := range parts {
		if !strings.Contains(page, part) {
			t.Errorf("want %s in\n%s", part, page)
		}
	}
}

func TestOnlyAClientThatPrefersHTMLGetsAPage(t *testing.T) {
	handler := staunchhttp.Server(dictionaryService(t), serverReturning(errServerDatabase), nil)
	for accept, page := range map[string]bool{
		pageBrowser: true, "TEXT/HTML": true, "application/json;q=0.5, text/html": true,
		"": false, "*/*": false, "application/json, text/html": false, "text/html;q=0": false, "text/html;q=0.5, */*": false,
	} {
		if w := pageOf(handler, "/", "Accept", accept); w.Code != 500 || strings.HasPrefix(w.Header().Get("Content-Type"), "text/html") != page {
			t.Errorf("%q: got %d %v", accept, w.Code, w.Header())
		}
	}
}

func TestPagesAndProblemsSpeakTheRequestsLanguage(t *testing.T) {
	handler := staunchhttp.Server(dictionaryService(t), serverReturning(errServerDatabase), nil)
	page := pageOf(handler, "/", "Accept", pageBrowser, "Accept-Language", "fr", "Accept-Language", "uk-UA;q=0.5", "X-Request-Id", "r-1")
	wantPage(t, page, 500, `lang="uk"`, "<h1>На нашому боці сталася помилка.</h1>\n<p>Код звернення: r-1</p>")
	problem := pageOf(handler, "/", "Accept-Language", "ru")
	if h := problem.Header(); h.Get("Content-Language") != "ru" || !strings.Contains(problem.Body.String(), "На нашей стороне") || page.Header().Get("Cache-Control") != "no-store" {
		t.Errorf("got %v %s, and a page with %v", h, problem.Body, page.Header())
	}
}

func TestMarkupInAnErrorStaysText(t *testing.T) {
	text := html.EscapeString(pageMarkup)
	for want, detail := range map[string]fault.Detail{
		"<h1>Quota of " + text + " spent.</h1>": {Data: map[string]string{"plan": pageMarkup}},
		"<title>" + text + "</title>":           {Message: pageMarkup},
		"<p>" + text + ": " + text + "</p>":     {Fields: fault.Fields{{Path: pageMarkup, Message: pageMarkup}}},
		"two\uFFFD</h1>\n<p>Reference":          {Message: "one\ntwo\xff"},
	} {
		handler := staunchhttp.Server(dictionaryService(t), serverReturning(&serverQuotaError{detail}), nil)
		wantPage(t, pageOf(handler, "/", "Accept", pageBrowser), 420, want)
	}
}
