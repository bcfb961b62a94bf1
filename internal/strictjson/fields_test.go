package strictjson_test

import (
	"encoding/json"
	"reflect"
	"testing"
	"time"
)

type (
	Deepest struct{ Once int }
	Shared  struct {
		Deepest
		Twice int
	}
	Left struct {
		Shared
		Tie, Shadowed, Winner int
	}
	Right struct {
		Shared
		*Right
		Tie    int
		Tagged bool `json:"Winner"`
	}
	promoted struct{ Promoted int }
	Named    struct{ Inner int }
	Scalar   int
	private  int

	embedder struct {
		Left
		*Right
		promoted
		Named `json:"named"`
		Scalar
		private
		Shadowed bool
		Dash     int   `json:"-,"` //nolint:staticcheck // a field that is really named "-"
		Omitted  int   `json:"-"`
		BadTag   int   `json:"a'b"` //nolint:staticcheck // an invalid name must be ignored
		Symbol   int   `json:"€"`
		Spaced   int   `json:"a b$"`
		Lower    int   `json:"ёж"`
		Upper    bool  `json:"ЁЖ"`
		List     []int `json:",string"` //nolint:staticcheck // the option must be ignored here
	}
)

// For each name and value, there must be a problem just when encoding/json objects.
func TestFieldsResolveAsInEncodingJSON(t *testing.T) {
	names := []string{
		"Once", "Twice", "Tie", "Shadowed", "Winner", "Tagged", "Promoted", "promoted", "named", "Inner", "Scalar",
		"private", "Left", "Right", "-", "Dash", "Omitted", "a'b", "BadTag", "€", "Symbol", "A B$", "ёж", "ЁЖ", "Ёж", "List",
	}
	for _, name := range names {
		for _, value := range []string{`1`, `true`, `"1"`, `{}`, `[1]`} {
			document := `{"` + name + `":` + value + `}`
			got, want := embedder{private: 1}, embedder{private: 1}
			err := json.Unmarshal([]byte(document), &want)
			problems := decode(t, document, &got)
			if (err == nil) != (problems == nil) || err == nil && !reflect.DeepEqual(got, want) {
				t.Errorf("%s: got %v, but encoding/json says %v", document, problems, err)
			}
		}
	}
}

func TestUnmarshalersAreFoundAsInEncodingJSON(t *testing.T) {
	type namedPointer *time.Time
	var into struct {
		Direct  struct{ time.Time }
		Pointed *struct{ time.Time }
		Named   namedPointer
	}
	const at = `"2026-01-02T03:04:05Z"`
	got := summary(decode(t, `{"Direct":`+at+`,"Pointed":`+at+`,"Named":`+at+`}`, &into))
	if want := "Direct:wrong_type Named:wrong_type"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
