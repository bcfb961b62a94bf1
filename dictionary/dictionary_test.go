package dictionary_test

import (
	"encoding/json"
	"errors"
	"flag"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/staunch/staunch/dictionary"
	"github.com/staunch/staunch/fault"
)

var update = flag.Bool("update", false, "rewrite the table of built-in codes in docs/dictionary.md")

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func catalogSaying(t *testing.T, message string) *fault.Catalog {
	catalog, err := fault.NewCatalog(fault.Config{TypeBase: "/errors/", Rules: []fault.Rule{
		fault.Is(errors.New("PRIVATE"), fault.Entry{Code: "busy", Kind: fault.Aborted, Status: 423, Message: message}),
	}})
	check(t, err)
	return catalog
}

func TestMarkdownHasARowPerCodeInWhichMarkupIsText(t *testing.T) {
	catalog := catalogSaying(t, "# a|b\n<i>*c*</i> [d](e) &amp; \\")
	table := string(dictionary.Markdown(catalog))
	for _, row := range []string{
		"| `busy` | 423 | ABORTED | yes | " + `\# a\|b \<i\>\*c\*\</i\> \[d\](e) \&amp; \\ |`,
		"| `cancelled` | 499 | CANCELLED | no | The request was cancelled. |",
	} {
		if !strings.Contains(table, "\n"+row+"\n") || strings.Count(table, "\n") != 2+len(catalog.Definitions()) {
			t.Errorf("want the row %s in\n%s", row, table)
		}
	}
}

func TestJSONReadsBackAsTheDefinitions(t *testing.T) {
	catalog := catalogSaying(t, `"Зайнято" </script>`)
	var got []fault.Definition
	check(t, json.Unmarshal(dictionary.JSON(catalog), &got))
	want := fault.Definition{Code: "busy", Type: "/errors/busy", Kind: fault.Aborted, Status: 423, Retryable: true,
		Message: `"Зайнято" </script>`, Messages: map[string]string{"en": `"Зайнято" </script>`}}
	for _, d := range got {
		if d.BuiltIn == reflect.DeepEqual(d, want) {
			t.Errorf("got %+v", d)
		}
	}
	if !reflect.DeepEqual(got, catalog.Definitions()) {
		t.Errorf("got %+v", got)
	}
}

func TestOpenAPIHasAResponsePerCodeInWhichMarkupIsText(t *testing.T) {
	catalog := catalogSaying(t, "<b>Busy</b>")
	var document struct {
		OpenAPI    string
		Components struct {
			Responses map[string]struct{ Description string }
		}
	}
	check(t, json.Unmarshal(dictionary.OpenAPI(catalog), &document))
	responses := document.Components.Responses
	if document.OpenAPI != "3.1.0" || len(responses) != len(catalog.Definitions()) || responses["busy"].Description != `\<b\>Busy\</b\>` {
		t.Errorf("got %+v", document)
	}
}

func TestTheDocsListTheBuiltInCodes(t *testing.T) {
	const path, begin, end = "../docs/dictionary.md", "<!-- built-in codes: begin -->\n\n", "\n<!-- built-in codes: end -->"
	page, err := os.ReadFile(path)
	check(t, err)
	before, rest, _ := strings.Cut(strings.ReplaceAll(string(page), "\r\n", "\n"), begin)
	table, after, found := strings.Cut(rest, end)
	switch want := string(dictionary.Markdown(nil)); {
	case !found:
		t.Errorf("%s has lost its markers, %q and %q", path, begin, end)
	case *update:
		check(t, os.WriteFile(path, []byte(before+begin+want+end+after), 0o666))
	case table != want:
		t.Errorf("%s is out of date; run: go test ./dictionary -update", path)
	}
}
