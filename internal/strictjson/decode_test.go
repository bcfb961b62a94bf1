package strictjson_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/staunch/staunch/internal/strictjson"
)

const maxDepth = 100

func decode(t *testing.T, document string, into any) []strictjson.Problem {
	t.Helper()
	problems, err := strictjson.Decode([]byte(document), into, maxDepth)
	if err != nil {
		t.Fatalf("Decode(%q): %v", document, err)
	}
	return problems
}

func summary(problems []strictjson.Problem) string {
	var parts []string
	for _, p := range problems {
		parts = append(parts, p.Path+":"+p.Code)
	}
	return strings.Join(parts, " ")
}

var goodDocuments = []string{
	`{}`,
	" {\r\n\t\"items\" : [ { \"sku\" : \"a\" , \"quantity\" : -128 } , { } ] } ",
	`{"NAME":"folded","p\u0061id":true,"count":65535,"total":-9223372036854775808}`,
	`{"name":"é \ud83d\ude00 \\ud800 \"q\" \ufffd \\"}`,
	`{"ratio":3.4e38,"exact":1e999,"point":[1,2],"blob":"aGk\/"}`,
	`{"exact":"-1.5","blob":[1,255],"ratio":0.5}`,
	`{"at":"2026-01-02T03:04:05Z","until":"2026-01-02T03:04:05Z","addr":"::1","ip":"127.0.0.1"}`,
	`{"items":null,"next":null,"blob":null,"until":null,"ip":null,"raw":null,"extra":null,"tags":null,"limit":null,"optional":null}`,
	`{"even":2,"raw":{"a":1,"a":2},"extra":{"a":[1,"b",true,null,{"a":1}],"A":2}}`,
	`{"tags":{"a":1,"A":2},"by_id":{"1":true,"-1":false},"by_word":{"a":true,"b":true}}`,
	`{"id":"12","limit":"1.5","label":"\"text\""}`,
	`{"limit":"null"}`,
	`{"name":"a","next":{"name":"b","next":{}},"paid":false}`,
	"{\"new\":1e999,\"new\":{\"x\":[\"]}\xff\"]},\"\xff\":null,\"Skipped\":1,\"-\":1}",
}

func TestGoodDocumentDecodesAsUnmarshalDoes(t *testing.T) {
	for _, document := range goodDocuments {
		got, want := order{Total: 7}, order{Total: 7}
		if problems := decode(t, document, &got); problems != nil {
			t.Errorf("%s: %v", document, problems)
		}
		if err := json.Unmarshal([]byte(document), &want); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s:\n got %+v\nwant %+v, %v", document, got, want, err)
		}
	}
}

var badDocuments = []struct{ document, want string }{
	{`[]`, ":wrong_type"},
	{`null`, ":null"},
	{`{"name":1,"paid":"yes","count":true,"ratio":"1"}`, "name:wrong_type paid:wrong_type count:wrong_type ratio:wrong_type"},
	{`{"items":{},"tags":[],"next":1,"blob":1,"exact":[]}`, "items:wrong_type tags:wrong_type next:wrong_type blob:wrong_type exact:wrong_type"},
	{`{"at":1,"addr":{},"id":1}`, "at:wrong_type addr:wrong_type id:wrong_type"},
	{`{"items":[{},null,{"quantity":128}]}`, "items[1]:null items[2].quantity:out_of_range"},
	{`{"count":-1,"total":9223372036854775808,"blob":[256]}`, "count:out_of_range total:out_of_range blob[0]:out_of_range"},
	{`{"count":1.0,"total":1e2}`, "count:wrong_type total:wrong_type"},
	{`{"ratio":1E39,"extra":[1e309]}`, "ratio:out_of_range extra[0]:out_of_range"},
	{`{"ratio":` + strings.Repeat("9", 39) + `}`, "ratio:out_of_range"},
	{`{"name":null,"point":null,"at":null,"addr":null,"even":null,"id":null}`, "name:null point:null at:null addr:null even:null id:null"},
	{`{"name":"a","name":"b"}`, "name:duplicate"},
	{`{"name":"a","next":{"name":"b"},"N\u0041ME":"c"}`, "name:duplicate"},
	{`{"ks":1,"\u212a\u017f":2}`, "ks:duplicate"},
	{`{"tags":{"a":1,"\u0061":2},"extra":{"a":{"b":1},"b":1,"a":2}}`, "tags.a:duplicate extra.a:duplicate"},
	{`{"by_id":{"1":true,"01":true},"by_word":{"a":true,"A":true}}`, "by_id.01:duplicate by_word.A:duplicate"},
	{`{"by_id":{"x":true,"128":true},"by_word":{"":true}}`, `by_id.x:invalid_key by_id.128:invalid_key by_word[""]:invalid_key`},
	{"{\"tags\":{\"\xff\":1,\"a.b\\n\":null}}", `tags["\xff"]:invalid_key tags["a.b\n"]:null`},
	{`{"point":[1]}`, "point:wrong_length"},
	{`{"point":[1,"2",3]}`, "point[1]:wrong_type point:wrong_length"},
	{"{\"name\":\"\xff\",\"raw\":[\"\xc3\"],\"extra\":\"\xff\"}", "name:invalid_value raw:invalid_value extra:invalid_value"},
	{`{"name":"\ud800","extra":["\udc00\ud800","\ud800\u0041"]}`, "name:invalid_value extra[0]:invalid_value extra[1]:invalid_value"},
	{`{"at":"today","until":"","addr":"x","even":3}`, "at:invalid_value until:invalid_value addr:invalid_value even:invalid_value"},
	{`{"blob":"!","exact":"true"}`, "blob:invalid_value exact:invalid_value"},
	{`{"exact":"","id":" 1","limit":"-Inf","label":"bare"}`, "exact:invalid_value id:invalid_value limit:invalid_value label:invalid_value"},
	{`{"id":"2147483648","limit":"true","label":"null"}`, "id:out_of_range limit:wrong_type label:null"},
}

func TestEveryProblemIsNamedAndNothingIsWritten(t *testing.T) {
	preset := func() order {
		return order{Name: "kept", Items: []item{{SKU: "kept"}}, Tags: map[string]int{"kept": 1}}
	}
	for _, test := range badDocuments {
		into := preset()
		if got := summary(decode(t, test.document, &into)); got != test.want {
			t.Errorf("%s:\n got %s\nwant %s", test.document, got, test.want)
		}
		if !reflect.DeepEqual(into, preset()) {
			t.Errorf("%s: the target became %+v", test.document, into)
		}
	}
}

func TestMessages(t *testing.T) {
	for document, want := range map[string]string{
		`{"items":[{"quantity":999}]}`: "Must be between -128 and 127.",
		`{"count":-1}`:                 "Must be between 0 and 65535.",
		`{"point":[]}`:                 "Must be an array of length 2.",
		`{"next":"secret"}`:            "Must be an object.",
		`{"even":12345}`:               "This value is not valid.",
		`{"addr":"secret"}`:            "This value is not valid.",
		`{"at":"secret"}`:              "Must be an RFC 3339 date and time.",
	} {
		if got := decode(t, document, new(order)); len(got) != 1 || got[0].Message != want {
			t.Errorf("%s: got %v, want %q", document, got, want)
		}
	}
}

var malformedDocuments = map[string]string{
	"":                        "The body is empty.",
	"\uFEFF \n":               "The body is empty.",
	"x":                       "The JSON is malformed at line 1, column 1.",
	"\xff\xfe{\x00}\x00":      "The JSON is malformed at line 1, column 1.",
	"\uFEFF\uFEFF{}":          "The JSON is malformed at line 1, column 1.",
	"{\n\"name\":\"é\",}":     "The JSON is malformed at line 2, column 12.",
	`{"name":1,"new":[tru]}`:  "The JSON is malformed at line 1, column 21.",
	`{"name":"a","even":[2}}`: "The JSON is malformed at line 1, column 22.",
	`{"name" "a"}`:            "The JSON is malformed at line 1, column 9.",
	`{"point":[1 2]}`:         "The JSON is malformed at line 1, column 13.",
	`{"name":"a\`:             "The JSON ends too early, at line 1, column 12.",
	`{"new":[`:                "The JSON ends too early, at line 1, column 9.",
	"{\"name\":\"a\"}\n {}":   "Unexpected data follows the JSON at line 2, column 2.",
}

func TestMalformedDocumentHasOneProblem(t *testing.T) {
	for document, message := range malformedDocuments {
		var into order
		got := decode(t, document, &into)
		if want := []strictjson.Problem{{Code: "syntax", Message: message}}; !slices.Equal(got, want) || into.Name != "" {
			t.Errorf("%q: got %v and name %q, want %v", document, got, into.Name, want)
		}
	}
}

func TestByteOrderMarkIsTrimmed(t *testing.T) {
	var n int
	if problems := decode(t, "\uFEFF7", &n); problems != nil || n != 7 {
		t.Errorf("got %d, %v", n, problems)
	}
}

func TestDepth(t *testing.T) {
	nested := func(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }
	for _, test := range []struct {
		name, document string
		limit          int
		want           string
	}{
		{"at the limit", `{"extra":` + nested(2) + `}`, 3, ""},
		{"past the limit", `{"name":1,"extra":` + nested(3) + `}`, 3, ":too_deep"},
		{"in an unknown field", `{"new":` + nested(3) + `}`, 3, ":too_deep"},
		{"in a custom value", `{"raw":` + nested(3) + `}`, 3, ":too_deep"},
		{"in a string", `{"name":"\"[[[["}`, 1, ""},
		{"never closed", strings.Repeat("[", 1<<20), 100, ":too_deep"},
		{"at the decoder's limit", `{"extra":` + nested(9999) + `}`, 1 << 30, ""},
		{"past the decoder's limit", `{"extra":` + nested(10000) + `}`, 1 << 30, ":too_deep"},
	} {
		problems, err := strictjson.Decode([]byte(test.document), new(order), test.limit)
		if got := summary(problems); got != test.want || err != nil {
			t.Errorf("%s: got %q, %v; want %q", test.name, got, err, test.want)
		}
	}
}

func TestDuplicatesInALargeMap(t *testing.T) {
	var document strings.Builder
	for i := range 50 {
		fmt.Fprintf(&document, `"k%d":0,`, i)
	}
	got := summary(decode(t, "{"+document.String()+`"k0":0,"k49":0}`, new(map[string]int)))
	if want := "k0:duplicate k49:duplicate"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAnswerIsBounded(t *testing.T) {
	problems := decode(t, "["+strings.Repeat("true,", 1000)+"1]", new([]int))
	if len(problems) != 100 || problems[99].Path != "[99]" {
		t.Errorf("got %d problems, want the first 100", len(problems))
	}

	key := strings.Repeat("語", 1000)
	path := decode(t, `{"`+key+`":true}`, new(map[string]int))[0].Path
	if want := `["` + strings.Repeat("語", 21) + `…"]`; path != want {
		t.Errorf("got %s, want %s", path, want)
	}

	path = decode(t, strings.Repeat(`{"`+key+`":`, 50)+"1e999"+strings.Repeat("}", 50), new(any))[0].Path
	if len(path) > 512+len("…") || !utf8.ValidString(path) {
		t.Errorf("got a path of %d bytes: %q", len(path), path)
	}
}

func TestInterfaceIsDecodedThroughItsPointer(t *testing.T) {
	var first, spare item
	into := struct{ Data []any }{Data: []any{&first, &spare}[:1]}
	got := summary(decode(t, `{"Data":[{"sku":"a","quantity":"x"},{"sku":1}]}`, &into))
	if want := "Data[0].quantity:wrong_type Data[1].sku:wrong_type"; got != want || first.SKU != "" {
		t.Errorf("got %s and %+v, want %s", got, first, want)
	}
	if problems := decode(t, `{"Data":[{"sku":"a"}]}`, &into); problems != nil || first.SKU != "a" {
		t.Errorf("got %v and %+v", problems, first)
	}

	var self any
	self = &self
	if problems := decode(t, `true`, &self); problems != nil || self != true {
		t.Errorf("an interface that holds itself: got %v", problems)
	}
}

// fickle refuses only when it is not the zero value that the checks try.
type fickle bool

func (f *fickle) UnmarshalJSON([]byte) error {
	if *f {
		return errPrivate
	}
	return nil
}

func TestProgrammersMistakes(t *testing.T) {
	var holdsChannel any = new(chan int)
	for name, into := range map[string]any{
		"nil":                         nil,
		"not a pointer":               order{},
		"nil pointer":                 (*order)(nil),
		"channel":                     new(chan int),
		"function in an unsent field": new(struct{ F []func() }),
		"float key":                   new(map[float64]int),
		"unexported embedded pointer": new(struct{ *item }),
		"empty non-empty interface":   new(fmt.Stringer),
		"channel behind an interface": &holdsChannel,
	} {
		if problems, err := strictjson.Decode([]byte(`{}`), into, maxDepth); err == nil || problems != nil {
			t.Errorf("%s: got %v, %v", name, problems, err)
		}
	}
	if _, err := strictjson.Decode([]byte(`{}`), new(order), 0); err == nil {
		t.Error("a depth limit of 0 was accepted")
	}
	if _, err := strictjson.Decode([]byte(`{}`), new(fickle(true)), maxDepth); !errors.Is(err, errPrivate) {
		t.Errorf("an unmarshaler that changes its mind: got %v", err)
	}
}
