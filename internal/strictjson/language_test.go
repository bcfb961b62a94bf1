package strictjson_test

import (
	"strings"
	"testing"

	"github.com/staunch/staunch/fault"
)

func TestEveryMessageHasItsTranslations(t *testing.T) {
	documents := []string{``, `{`, `{]`, `{} x`, strings.Repeat("[", maxDepth+1)}
	for _, bad := range badDocuments {
		documents = append(documents, bad.document)
	}
	var builtin *fault.Catalog
	for _, document := range documents {
		for _, problem := range decode(t, document, new(order)) {
			for _, language := range []string{"ru", "uk"} {
				got := builtin.LocalizeFields(fault.Fields{{Message: problem.Message}}, language)[0].Message
				if got == problem.Message || strings.Contains(got, "{") {
					t.Errorf("%q in %s is %q", problem.Message, language, got)
				}
			}
		}
	}
}
