package scope_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/staunch/staunch/internal/scope"
	"github.com/staunch/staunch/redact"
)

const parent = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01"

func TestOnlyAWellFormedTraceparentIsKept(t *testing.T) {
	for sent, want := range map[string]string{
		parent: parent, "cc" + parent[2:] + "-more": parent,
		"": "", parent + "-more": "", "cc" + parent[2:] + "more": "", "ff" + parent[2:]: "", strings.ToUpper(parent): "",
		parent[:3] + strings.Repeat("0", 32) + parent[35:]:  "",
		parent[:36] + strings.Repeat("0", 16) + parent[52:]: "",
	} {
		if got := scope.ParseTrace([]string{sent}, nil).Parent; got != want {
			t.Errorf("%q: got %q, want %q", sent, got, want)
		}
	}
	if got := scope.ParseTrace([]string{parent, parent}, []string{"a=1"}); got != (scope.Trace{}) {
		t.Errorf("two headers: got %+v", got)
	}
}

func TestTracestateIsPassedOnIfHarmless(t *testing.T) {
	for sent, want := range map[string]string{"b=2": "a=1,b=2", "b=\n": "", strings.Repeat("b", 512): ""} {
		if got := scope.ParseTrace([]string{parent}, []string{"a=1", sent}); got.State != want || got.ID() != parent[3:35] {
			t.Errorf("%q: got %+v", sent, got)
		}
	}
}

func TestAMalformedIDIsReplaced(t *testing.T) {
	for id, kept := range map[string]bool{
		"f47ac10b-58cc-4372-a567-0e02b2c3d479": true, strings.Repeat("a", 128): true,
		"": false, "two words": false, "a\nb": false, "<b>": false, strings.Repeat("a", 129): false, "password=hunter22": false,
	} {
		if got := scope.AcceptID(id); (got == id) != kept {
			t.Errorf("%q became %q", id, got)
		}
	}
}

func TestNewIDsDifferAndSurviveRedaction(t *testing.T) {
	seen := map[string]bool{}
	for range 10_000 {
		id := scope.NewID()
		if seen[id] || scope.AcceptID(id) != id {
			t.Fatalf("%q is repeated or refused", id)
		}
		seen[id] = true
	}
}

func FuzzParseTrace(f *testing.F) {
	f.Add(parent, "a=1")
	f.Add("cc"+parent[2:]+"-more", "\r\n")
	shape, printable := regexp.MustCompile(`^00-[0-9a-f]{32}-[0-9a-f]{16}-[0-9a-f]{2}$`), regexp.MustCompile(`^[ -~]{0,512}$`)
	f.Fuzz(func(t *testing.T, parent, state string) {
		got := scope.ParseTrace([]string{parent}, []string{state})
		if got == (scope.Trace{}) && got.ID() == "" {
			return
		}
		if !shape.MatchString(got.Parent) || !printable.MatchString(got.State) || got.ID() != parent[3:35] ||
			scope.ParseTrace([]string{got.Parent}, []string{got.State}) != got {
			t.Errorf("got %+v", got)
		}
	})
}

func FuzzAcceptID(f *testing.F) {
	f.Add("req-1")
	f.Add("token=abc\n")
	shape := regexp.MustCompile(`^[\w.:=+/-]{1,128}$`)
	f.Fuzz(func(t *testing.T, id string) {
		if got := scope.AcceptID(id); !shape.MatchString(got) || redact.Text(got) != got {
			t.Errorf("got %q", got)
		}
	})
}
