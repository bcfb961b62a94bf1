package staunchhttp_test

import (
	"encoding/json"
	"html"
	"log/slog"
	"maps"
	"net/http"
	"testing"

	"github.com/staunch/staunch"
	"github.com/staunch/staunch/dictionary"
	"github.com/staunch/staunch/fault"
	"github.com/staunch/staunch/internal/mark"
	"github.com/staunch/staunch/staunchhttp"
)

func dictionaryService(t *testing.T) *staunch.Service {
	catalog, err := fault.NewCatalog(fault.Config{
		Rules: []fault.Rule{
			fault.Is(errServerNoOrder, fault.Entry{Code: "order_not_found", Kind: fault.NotFound, Message: pageMarkup}),
			fault.As(fault.Entry{Code: "quota_spent", Kind: fault.ResourceExhausted, Status: 420, Message: "Quota of {plan} spent."},
				func(e *serverQuotaError) fault.Detail { return e.detail }),
		},
		Translations: map[string]map[string]string{"uk": {"order_not_found": "Немає " + pageMarkup}},
		TypeBase:     "/errors/",
	})
	serverCheck(t, err)
	svc, err := staunch.New(staunch.Config{Name: "<script>", Errors: catalog, Logger: slog.New(slog.DiscardHandler)})
	serverCheck(t, err)
	return svc
}

func TestEveryProblemTypeIsAPage(t *testing.T) {
	svc, mux := dictionaryService(t), http.NewServeMux()
	mux.Handle("GET /errors/", staunchhttp.Dictionary(svc))
	handler := staunchhttp.Server(svc, mux, nil)
	for _, d := range svc.Errors().Definitions() {
		wantPage(t, pageOf(handler, "/errors/"), 200, `<a href="`+d.Code+`">`)
		parts := []string{"<h1>" + d.Code, d.Title(), d.Kind.String(), map[bool]string{true: "may help", false: "will not help"}[d.Retryable]}
		for _, message := range d.Messages {
			parts = append(parts, html.EscapeString(message))
		}
		wantPage(t, pageOf(handler, d.Type), 200, parts...)
	}
	wantPage(t, pageOf(handler, "/errors/%3Cscript%3E", "Accept", pageBrowser), 404, "nothing at this address")
}

// problemSchema is as much of JSON Schema as the dictionary uses.
type problemSchema struct {
	Type                        string
	Required                    []string
	Properties                  map[string]*problemSchema
	Items, AdditionalProperties *problemSchema
	Minimum, Maximum            float64
}

// fits is stricter than JSON Schema: every member must be described.
func (s *problemSchema) fits(value any) bool {
	if s == nil {
		return false
	}
	ok := true
	switch value := value.(type) {
	case string:
		return s.Type == "string"
	case bool:
		return s.Type == "boolean"
	case float64:
		return s.Type == "integer" && s.Minimum <= value && value <= s.Maximum
	case []any:
		for _, item := range value {
			ok = ok && s.Items.fits(item)
		}
		return ok && s.Type == "array"
	case map[string]any:
		for _, name := range s.Required {
			ok = ok && value[name] != nil
		}
		for name, member := range value {
			ok = ok && (s.Properties[name].fits(member) || s.AdditionalProperties.fits(member))
		}
		return ok && s.Type == "object"
	}
	return false
}

func TestOpenAPIAgreesWithRealProblems(t *testing.T) {
	svc := dictionaryService(t)
	var document struct {
		Components struct {
			Schemas   struct{ Problem *problemSchema }
			Responses map[string]struct {
				Content map[string]struct{ Example map[string]any }
			}
		}
	}
	serverCheck(t, json.Unmarshal(dictionary.OpenAPI(svc.Errors()), &document))
	schema := document.Components.Schemas.Problem
	problemOf := func(err error, headers ...string) (problem map[string]any) {
		w := pageOf(staunchhttp.Server(svc, serverReturning(err), nil), "/", headers...)
		if serverCheck(t, json.Unmarshal(w.Body.Bytes(), &problem)); !schema.fits(problem) {
			t.Errorf("the schema does not describe %s", w.Body)
		}
		return problem
	}

	own := map[string]error{"order_not_found": errServerNoOrder, "quota_spent": &serverQuotaError{}}
	for _, d := range svc.Errors().Definitions() {
		err := own[d.Code]
		if d.BuiltIn {
			err = mark.Code(d.Code)
		}
		example := document.Components.Responses[d.Code].Content["application/problem+json"].Example
		id, _ := example["request_id"].(string)
		if got := problemOf(err, "X-Request-Id", id); !maps.Equal(got, example) {
			t.Errorf("sent %v, but the example is %v", got, example)
		}
	}
	full := problemOf(&serverQuotaError{fault.Detail{Data: map[string]string{"plan": "free"}, Fields: fault.Fields{{Path: "a", Code: "b", Message: "c"}, {}}}},
		"Traceparent", "00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01")
	if len(full) != len(schema.Properties) {
		t.Errorf("the schema has %d members, and the fullest problem is %v", len(schema.Properties), full)
	}
}
