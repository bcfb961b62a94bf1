package fault_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/staunch/staunch/fault"
	"github.com/staunch/staunch/internal/mark"
	"github.com/staunch/staunch/redact"
)

func invalid(paths ...string) error {
	var fields fault.Fields
	for _, path := range paths {
		fields.Add(path, "required", "is missing")
	}
	return fields.Err()
}

func TestEveryFieldIsReported(t *testing.T) {
	for name, tc := range map[string]struct {
		err  error
		want string
	}{
		"wrapped":        {wrap(invalid("a", "b")), "ab"},
		"joined":         {errors.Join(invalid("a"), invalid("b")), "ab"},
		"in one Errorf":  {both(invalid("a"), invalid("b")), "ab"},
		"renamed":        {both(mark.InvalidArgument, invalid("a")), "a"},
		"another kind":   {both(errMissing, invalid("a")), ""},
		"beside a bug":   {errors.Join(invalid("a"), errStrange), ""},
		"past the limit": {errors.Join(invalid("a"), invalid(slices.Repeat([]string{"b"}, 200)...)), "a" + strings.Repeat("b", 99)},
	} {
		got := ""
		for _, field := range classify(tc.err).Fields {
			got += field.Path
		}
		if got != tc.want {
			t.Errorf("%s: got %q, want %q", name, got, tc.want)
		}
	}
	if invalid() != nil {
		t.Error("no problems made an error")
	}
}

func TestAFieldsNameSurvivesRedaction(t *testing.T) {
	if got := redact.Text(invalid("password").Error()); got != "invalid fields: password (is missing)" {
		t.Errorf("got %q", got)
	}
}
