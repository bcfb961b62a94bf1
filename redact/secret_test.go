package redact

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"strings"
	"testing"
)

// assertNeverPrinted tries every verb on value: alone, nested, and in an unexported field.
func assertNeverPrinted[T any](t *testing.T, value T, text string) {
	t.Helper()
	type holder struct {
		Exported   T
		unexported T
		pointer    *T
		boxed      any
	}
	h := holder{value, value, &value, value}
	for verb := range strings.FieldsSeq("%v %+v %#v %s %q %x %X %d %t %p %c %U %e %10.3s %w") {
		for _, operand := range []any{value, &value, h, &h, []T{value}, map[string]T{"a": value}} {
			if got := fmt.Sprintf(verb, operand); strings.Contains(got, text) || strings.Contains(got, fmt.Sprintf("%x", text)) {
				t.Errorf("%s of %T printed %s", verb, operand, got)
			}
		}
	}
}

func TestSecretShowsOnlyTheMask(t *testing.T) {
	s := NewSecret("hunter2")
	assertNeverPrinted(t, s, "hunter2")
	asJSON, err := json.Marshal(s)
	if err != nil || string(asJSON) != `"`+mask+`"` {
		t.Errorf("JSON %s, error %v", asJSON, err)
	}
	for _, got := range []string{s.String(), fmt.Sprint(s), slog.AnyValue(s).Resolve().String()} {
		if got != mask {
			t.Errorf("shown as %s", got)
		}
	}
}

func TestSecretRevealsAndComparesItsValue(t *testing.T) {
	s := NewSecret("hunter2")
	if s.Reveal() != "hunter2" || s != NewSecret(strings.ToLower("HUNTER2")) || s == NewSecret("other") {
		t.Error("the value was not kept")
	}
	if zero := (Secret{}); zero.Reveal() != "" || zero != NewSecret("") {
		t.Error("the zero Secret is not empty")
	}
}

func TestSecretDecodesFromConfigButNotFromTheMask(t *testing.T) {
	var s Secret
	if err := json.Unmarshal([]byte(`"a\"b"`), &s); err != nil || s.Reveal() != `a"b` {
		t.Errorf("value %s, error %v", s.Reveal(), err)
	}
	for _, bad := range []string{`"` + mask + `"`, `123456`} {
		if err := json.Unmarshal([]byte(bad), &s); err == nil || strings.Contains(err.Error(), "123456") {
			t.Errorf("decoding %s: %v", bad, err)
		}
	}
}
