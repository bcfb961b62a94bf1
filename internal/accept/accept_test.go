package accept_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/staunch/staunch/internal/accept"
)

var headers = map[string]string{
	"":                                 "",
	" , ;q=1,":                         "",
	"uk-UA":                            "uk-ua",
	"en;q=0.5, UK ,\tru ; Q=0.8":       "uk ru en",
	"b;q=0.5,a;q=0.5,c;q=1.000":        "c b a",
	"text/html;level=1;q=0.1,*/*;q=.2": "*/* text/html",
	"a;q=0,b;q=x,c;q=2,d;q=-1,e;q=NaN,f;q=,g": "g",
	strings.Repeat("a,", 5000):                strings.TrimSpace(strings.Repeat("a ", 32)),
}

func TestChoicesComeInOrderOfWeight(t *testing.T) {
	for header, want := range headers {
		if got := strings.Join(accept.Preferred(header), " "); got != want {
			t.Errorf("%.60q: got %q, want %q", header, got, want)
		}
	}
}

func FuzzPreferred(f *testing.F) {
	for header := range headers {
		f.Add(header[:min(len(header), 100)])
	}
	f.Fuzz(func(t *testing.T, header string) {
		choices := accept.Preferred(header)
		if again := accept.Preferred(strings.Join(choices, ",")); len(choices) > 32 || !slices.Equal(again, choices) {
			t.Fatalf("got %q, and from those %q", choices, again)
		}
		for _, choice := range choices {
			if choice == "" || strings.ContainsAny(choice, ",;") || !strings.Contains(strings.ToLower(header), choice) {
				t.Fatalf("%q is not one of the header's choices", choice)
			}
		}
	})
}
