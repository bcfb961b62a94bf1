package staunchhttp_test

import (
	"errors"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/staunch/staunch/fault"
	"github.com/staunch/staunch/staunchhttp"
)

type serverOrder struct {
	Item     string `json:"item"`
	Quantity int    `json:"quantity"`
}

func (o *serverOrder) Validate() error {
	var fields fault.Fields
	if o.Quantity < 1 {
		fields.Add("quantity", "too_small", "Order at least one.")
	}
	return fields.Err()
}

func serverReading[T any](_ http.ResponseWriter, r *http.Request) error {
	_, err := staunchhttp.ReadJSON[T](r)
	return err
}

func TestServedJSONIsCheckedStrictly(t *testing.T) {
	const good = `{"item":"tea","quantity":2,"new":true}`
	for name, c := range map[string]struct {
		media, body  string
		status       int
		code, fields string
	}{
		"unknown field": {"application/JSON; charset=utf-8", good, 200, "", ""},
		"suffix":        {"application/merge-patch+json", good, 200, "", ""},
		"no type":       {"", good, 200, "", ""},
		"form":          {"text/plain", good, 415, "unsupported_media_type", ""},
		"wrong types":   {"", `{"item":1,"quantity":"2"}`, 400, "invalid_argument", "[item][quantity]"},
		"invalid":       {"", `{"item":"tea"}`, 400, "invalid_argument", "[quantity]"},
		"null":          {"", `null`, 400, "invalid_argument", "[]"},
		"empty":         {"", ``, 400, "invalid_argument", "[]"},
		"trailing":      {"", good + good, 400, "invalid_argument", "[]"},
		"deep":          {"", `{"new":[[[[[1]]]]]}`, 400, "invalid_argument", "[]"},
		"large":         {"", good + strings.Repeat(" ", 100), 413, "request_too_large", ""},
	} {
		t.Run(name, func(t *testing.T) {
			for _, read := range []staunchhttp.HandlerFunc{serverReading[serverOrder], serverReading[*serverOrder]} {
				servedOver(t, "HTTP1", func(t *testing.T, s *served) {
					s.serve(read, &staunchhttp.Options{MaxJSONBytes: 100, MaxJSONDepth: 3})
					for _, body := range []io.Reader{strings.NewReader(c.body), io.MultiReader(strings.NewReader(c.body))} { // with and without a length
						answer := s.send(t.Context(), http.MethodPost, "/", body, "Content-Type", c.media)
						if c.status == http.StatusOK {
							s.wantOK(answer, "")
							continue
						}
						listed, _ := s.wantProblem(answer, c.status, c.code)["errors"].([]any)
						var fields strings.Builder
						for _, field := range listed {
							fmt.Fprintf(&fields, "[%s]", field.(map[string]any)["field"])
						}
						if fields.String() != c.fields {
							t.Errorf("got %s, want fields %s", answer.body, c.fields)
						}
					}
				})
			}
		})
	}
}

func TestServedJSONErrorSaysNotAppliedAndGivesNoValue(t *testing.T) {
	for _, body := range []io.Reader{nil, strings.NewReader(`{"item":"tea"}`)} {
		r, err := http.NewRequest(http.MethodPost, "/", body)
		serverCheck(t, err)
		order, err := staunchhttp.ReadJSON[serverOrder](r)
		if v := (*fault.Catalog)(nil).Classify(t.Context(), err); v.Effect != fault.WorkNotApplied || v.Kind != fault.InvalidArgument || order != (serverOrder{}) {
			t.Errorf("got %v, %+v", order, v)
		}
	}
}

func TestServedMistakeInReadingJSONIsOurBug(t *testing.T) {
	for _, read := range []staunchhttp.HandlerFunc{
		serverReading[chan int],
		func(w http.ResponseWriter, r *http.Request) error { r.Body.Close(); return serverReading[int](w, r) },
	} {
		servedOver(t, "HTTP1", func(t *testing.T, s *served) {
			s.handle(read)
			s.wantProblem(s.send(t.Context(), http.MethodPost, "/", strings.NewReader("1")), 500, "internal")
		})
	}
}

func TestServedUploadsLeaveNoTemporaryFiles(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("TMPDIR", dir)
	var body strings.Builder
	form := multipart.NewWriter(&body)
	file, err := form.CreateFormFile("f", "f.txt")
	serverCheck(t, err)
	fmt.Fprint(file, "more than one byte")
	serverCheck(t, form.Close())
	r := httptest.NewRequest(http.MethodPost, "/", strings.NewReader(body.String()))
	r.Header.Set("Content-Type", form.FormDataContentType())

	var during []os.DirEntry
	staunchhttp.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) error {
		err := r.ParseMultipartForm(1)
		during, _ = os.ReadDir(dir)
		return err
	}).ServeHTTP(httptest.NewRecorder(), r)
	if after, _ := os.ReadDir(dir); len(during) != 1 || len(after) != 0 {
		t.Errorf("files during the request: %v; after: %v", during, after)
	}
}

// serverFussy fails validation with the error that it names.
type serverFussy string

func (f serverFussy) Validate() error {
	return map[serverFussy]error{
		"plain":      errServerDatabase,
		"joined":     errors.Join(errServerDatabase, errServerDatabase),
		"catalogued": errServerNoOrder,
		"failure":    errors.Join(errServerDatabase, fault.Transient(errServerDatabase)),
		"answer":     &fault.AnswerError{Status: 401},
	}[f]
}

func TestOnlyAPlainValidationErrorBecomesANeutral400(t *testing.T) {
	servedOver(t, "HTTP1", func(t *testing.T, s *served) {
		s.handle(serverReading[serverFussy])
		for name, want := range map[string]int{"plain": 400, "joined": 400, "catalogued": 404, "failure": 500, "answer": 500} {
			answer := s.send(t.Context(), http.MethodPost, "/", strings.NewReader(`"`+name+`"`))
			if answer.status != want || strings.Contains(answer.body, "connect") {
				t.Errorf("%s: got %v, want a neutral %d", name, answer, want)
			}
		}
	})
}

func TestFieldMessagesFollowAcceptLanguage(t *testing.T) {
	servedOver(t, "HTTP1", func(t *testing.T, s *served) {
		s.handle(serverReading[serverOrder])
		for _, media := range []string{"application/json", "text/html"} {
			answer := s.send(t.Context(), http.MethodPost, "/", strings.NewReader(`{"item":1}`), "Accept", media, "Accept-Language", "uk")
			if !strings.Contains(answer.body, "Має бути рядком.") {
				t.Errorf("got %v", answer)
			}
		}
	})
}
