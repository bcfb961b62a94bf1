package clients_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/staunch/staunch"
	"github.com/staunch/staunch/dictionary"
	"github.com/staunch/staunch/staunchhttp"
)

func serveHTTP(t *testing.T, svc *staunch.Service) (url string) {
	mux := http.NewServeMux()
	mux.Handle("GET /fail/{name}", staunchhttp.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) error { return fail(r.PathValue("name")) }))
	mux.HandleFunc("GET /late", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, "half")
		w.(http.Flusher).Flush()
		panic("late")
	})
	server := httptest.NewServer(staunchhttp.Server(svc, mux, nil))
	t.Cleanup(server.Close)
	return server.URL
}

func curl(t *testing.T, args ...string) (stdout, stderr []byte, status int) {
	t.Helper()
	return run(t, "curl", append([]string{"--disable", "--silent", "--noproxy", "*", "--header", "X-Request-Id: r-1"}, args...)...)
}

// schemas returns the dictionary's Problem schema, and any that PROBLEM_SCHEMA names.
func schemas(t *testing.T, svc *staunch.Service) (all []*jsonschema.Schema) {
	openAPI, err := jsonschema.UnmarshalJSON(bytes.NewReader(dictionary.OpenAPI(svc.Errors())))
	check(t, err)
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	check(t, compiler.AddResource("openapi.json", openAPI))
	for _, location := range []string{"openapi.json#/components/schemas/Problem", os.Getenv("PROBLEM_SCHEMA")} {
		if location != "" {
			schema, err := compiler.Compile(location)
			check(t, err)
			t.Log("validating against", location)
			all = append(all, schema)
		}
	}
	return all
}

func validate(t *testing.T, schema *jsonschema.Schema, text []byte) error {
	t.Helper()
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	check(t, err)
	return schema.Validate(document)
}

func TestCurlReadsProblemsThatPassTheSchemas(t *testing.T) {
	svc := newService(t)
	url, schemas := serveHTTP(t, svc), schemas(t, svc)
	for _, tc := range []struct {
		name, method, path, header string
		// The status, Content-Language, Retry-After and Request-Applied.
		head, problem string
	}{
		{name: "outcome", path: "/fail/missing", head: "404,en,,", problem: `{
			"type": "https://shop.example/problems/order_not_found", "title": "Not Found", "status": 404, "detail": "No such order.",
			"code": "order_not_found", "kind": "not_found", "retryable": false, "request_id": "r-1"}`},
		{name: "translated", path: "/fail/missing", header: "Accept-Language: uk-UA", head: "404,uk,,", problem: `{
			"type": "https://shop.example/problems/order_not_found", "title": "Not Found", "status": 404, "detail": "Такого замовлення немає.",
			"code": "order_not_found", "kind": "not_found", "retryable": false, "request_id": "r-1"}`},
		{name: "data and a wait", path: "/fail/quota", head: "429,en,2,no", problem: `{
			"type": "https://shop.example/problems/over_quota", "title": "Too Many Requests", "status": 429, "detail": "At most 5 a day.",
			"code": "over_quota", "kind": "resource_exhausted", "retryable": true, "request_id": "r-1", "data": {"limit": "5"}}`},
		{name: "fields", path: "/fail/fields", head: "400,en,,", problem: `{
			"type": "https://shop.example/problems/invalid_argument", "title": "Bad Request", "status": 400, "detail": "The request is not valid.",
			"code": "invalid_argument", "kind": "invalid_argument", "retryable": false, "request_id": "r-1",
			"errors": [{"field": "items[0].quantity", "code": "too_small", "detail": "must be at least 1"}]}`},
		{name: "traced panic", path: "/fail/panic", header: "traceparent: 00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01", head: "500,en,,", problem: `{
			"type": "https://shop.example/problems/internal", "title": "Internal Server Error", "status": 500, "detail": "Something went wrong on our side.",
			"code": "internal", "kind": "internal", "retryable": false, "request_id": "r-1", "trace_id": "0af7651916cd43dd8448eb211c80319c"}`},
		{name: "failure", path: "/fail/timeout", head: "504,en,,", problem: `{
			"type": "https://shop.example/problems/timeout", "title": "Gateway Timeout", "status": 504,
			"detail": "The request took too long. It may or may not have been carried out.",
			"code": "timeout", "kind": "deadline_exceeded", "retryable": true, "request_id": "r-1"}`},
		{name: "wrong method", method: "DELETE", path: "/fail/missing", head: "405,en,,", problem: `{
			"type": "https://shop.example/problems/method_not_allowed", "title": "Method Not Allowed", "status": 405, "detail": "This address does not take that method.",
			"code": "method_not_allowed", "kind": "unimplemented", "retryable": false, "request_id": "r-1"}`},
	} {
		t.Run(tc.name, func(t *testing.T) {
			const format = "%{stderr}%{content_type} %{http_code},%header{content-language},%header{retry-after},%header{request-applied}"
			body, head, status := curl(t, "--request", cmp.Or(tc.method, "GET"), "--header", cmp.Or(tc.header, "Accept: */*"), "--write-out", format, url+tc.path)
			if want := "application/problem+json " + tc.head; status != 0 || string(head) != want {
				t.Errorf("curl exited with %d and read %q, want %q", status, head, want)
			}
			expectJSON(t, body, tc.problem)
			for _, schema := range schemas {
				check(t, validate(t, schema, body))
			}
		})
	}
}

func TestTheDictionarysExamplesPassTheSchemasAndABrokenOneDoesNot(t *testing.T) {
	svc := newService(t)
	var openAPI struct {
		Components struct {
			Responses map[string]struct {
				Content map[string]struct{ Example json.RawMessage }
			}
		}
	}
	check(t, json.Unmarshal(dictionary.OpenAPI(svc.Errors()), &openAPI))
	for _, schema := range schemas(t, svc) {
		for _, definition := range svc.Errors().Definitions() {
			example := openAPI.Components.Responses[definition.Code].Content["application/problem+json"].Example
			check(t, validate(t, schema, example))
			if broken := strings.Replace(string(example), `"status": `, `"status": 1`, 1); validate(t, schema, []byte(broken)) == nil {
				t.Errorf("%s accepts %s", schema.Location, broken)
			}
		}
	}
}

func TestCurlDoesNotTakeALatePanicForSuccess(t *testing.T) {
	const partialFile = 18
	if body, _, status := curl(t, serveHTTP(t, newService(t))+"/late"); string(body) != "half" || status != partialFile {
		t.Errorf("curl read %q and exited with %d", body, status)
	}
}
