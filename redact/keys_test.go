package redact

import (
	"strings"
	"testing"
)

// The scanner looks for keys only near a stem, so a term without one is dead.
func TestEverySensitiveTermMasksItsValueInAnyCase(t *testing.T) {
	for level, terms := range keyTerms {
		for term := range strings.FieldsSeq(strings.ReplaceAll(terms, "^", "")) {
			for _, key := range []string{term, strings.ToUpper(term), "x-" + term} {
				if got := Text(key + "=" + random36); strings.Contains(got, random36) != (level == public) {
					t.Errorf("got %s", got)
				}
			}
		}
	}
}
