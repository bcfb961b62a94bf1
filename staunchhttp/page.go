package staunchhttp

import (
	"html"
	"net/http"
	"strings"

	"github.com/staunch/staunch/internal/accept"
)

// wantsPage reports whether the client prefers HTML to JSON, as a browser does
// when it navigates, but not in fetch.
func wantsPage(r *http.Request) bool {
	header := strings.Join(r.Header["Accept"], ",")
	return header != "" && strings.Contains(strings.ToLower(header), "text/html") && firstKnown(accept.Preferred(header)) == "text/html"
}

func firstKnown(mediaTypes []string) string {
	for _, media := range mediaTypes {
		switch media {
		case "text/html", "application/json", problemType, "application/*", "*/*":
			return media
		}
	}
	return ""
}

func languagesOf(r *http.Request) string { return strings.Join(r.Header["Accept-Language"], ",") }

// markup is HTML that is safe to send. Text becomes markup only through escape.
type markup string

func escape(text string) markup {
	return markup(html.EscapeString(strings.ToValidUTF8(text, "\uFFFD")))
}

func element(name string, content markup) markup {
	return "<" + markup(name) + ">" + content + "</" + markup(name) + ">\n"
}

const pageStyle = `:root{color-scheme:light dark}body{font:1rem/1.5 system-ui,sans-serif;max-width:46rem;margin:3rem auto;padding:0 1rem;overflow-wrap:anywhere}` +
	`h1{font-size:1.4rem}td,th{text-align:left;vertical-align:top;padding:.2rem 1rem .2rem 0}th,td:has(a){white-space:nowrap}`

func writePage(w http.ResponseWriter, status int, language, heading string, body markup) {
	h := w.Header()
	h.Set(headerContentType, "text/html; charset=utf-8")
	h.Set("X-Content-Type-Options", "nosniff")
	h.Set("Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'")
	w.WriteHeader(status)
	page := `<!doctype html><html lang="` + escape(language) + `"><meta charset="utf-8"><meta name="viewport" content="width=device-width">` + "\n" +
		element("title", escape(heading)) + element("style", pageStyle) + element("h1", escape(heading)) + body
	_, _ = w.Write([]byte(page)) // the client has gone
}
