package strictjson_test

import (
	"bytes"
	"encoding/json"
	"reflect"
	"testing"
	"unicode/utf8"

	"github.com/staunch/staunch/internal/strictjson"
)

func FuzzDecode(f *testing.F) {
	for _, document := range goodDocuments {
		f.Add([]byte(document))
	}
	for _, test := range badDocuments {
		f.Add([]byte(test.document))
	}
	for document := range malformedDocuments {
		f.Add([]byte(document))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		agreesWithUnmarshal[order](t, data)
		agreesWithUnmarshal[embedder](t, data)
		agreesWithUnmarshal[any](t, data)
	})
}

func agreesWithUnmarshal[T any](t *testing.T, data []byte) {
	var got, want T
	problems, err := strictjson.Decode(data, &got, 8)
	if err != nil {
		t.Fatalf("input caused a programmer's error: %v", err)
	}
	data = bytes.TrimPrefix(data, []byte("\uFEFF"))
	if problems == nil {
		if err := json.Unmarshal(data, &want); err != nil {
			t.Fatalf("no problems, but Unmarshal says: %v", err)
		}
	}
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("got %+v with %v, want %+v", got, problems, want)
	}
	for _, p := range problems {
		if !utf8.ValidString(p.Path) || p.Code != "too_deep" && (p.Code == "syntax") == json.Valid(data) {
			t.Fatalf("unfit problem %+v", p)
		}
	}
}
