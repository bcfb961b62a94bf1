package staunchhttp

import (
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/staunch/staunch"
	"github.com/staunch/staunch/fault"
	"github.com/staunch/staunch/internal/mark"
)

// Dictionary serves a page for each of svc's problem types, under its code, and
// an index at the path that ends in a slash. Mount it where the catalog's
// TypeBase points.
func Dictionary(svc *staunch.Service) http.Handler {
	definitions := svc.Errors().Definitions()
	return HandlerFunc(func(w http.ResponseWriter, r *http.Request) error {
		code := r.URL.Path[strings.LastIndexByte(r.URL.Path, '/')+1:]
		if code == "" {
			writePage(w, http.StatusOK, "en", "Errors of "+svc.Name(), indexOf(definitions))
			return nil
		}
		i := slices.IndexFunc(definitions, func(d fault.Definition) bool { return d.Code == code })
		if i < 0 {
			return mark.RouteNotFound
		}
		writePage(w, http.StatusOK, "en", code, describe(&definitions[i]))
		return nil
	})
}

func indexOf(definitions []fault.Definition) markup {
	var rows strings.Builder
	for _, d := range definitions {
		link := `<a href="` + escape(d.Code) + `">` + escape(d.Code) + "</a>"
		rows.WriteString(string(element("tr", element("td", link)+element("th", escape(strconv.Itoa(d.Status)))+element("td", escape(d.Message)))))
	}
	return element("table", markup(rows.String()))
}

func describe(d *fault.Definition) markup {
	row := func(name, value string) markup {
		return element("tr", element("th", escape(name))+element("td", escape(value)))
	}
	advice := "Sending the same request again will not help."
	if d.Retryable {
		advice = "Trying again later may help. Repeat a write only if it is idempotent or the answer has Request-Applied: no."
	}
	rows := row("HTTP status", strconv.Itoa(d.Status)+" "+d.Title()) + row("Kind", d.Kind.String()) + row("Retrying", advice)
	for _, language := range slices.Sorted(maps.Keys(d.Messages)) {
		rows += row("Message ("+language+")", d.Messages[language])
	}
	return element("table", rows) + element("p", `<a href="./">All errors</a>`)
}
