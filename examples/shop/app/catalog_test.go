package app_test

import (
	"testing"

	"github.com/staunch/staunch/examples/shop/app"
	"github.com/staunch/staunch/fault"
	"github.com/staunch/staunch/staunchtest"
)

func catalog(t *testing.T) *fault.Catalog {
	t.Helper()
	catalog, err := app.Catalog()
	if err != nil {
		t.Fatal(err)
	}
	return catalog
}

func TestPublishedCodesKeepTheirMeaning(t *testing.T) {
	staunchtest.StableCodes(t, catalog(t), "testdata/codes.json")
}

func TestEveryCodeIsTranslated(t *testing.T) {
	for _, definition := range catalog(t).Definitions() {
		for _, language := range []string{"ru", "uk"} {
			if text := definition.Messages[language]; text == "" || text == definition.Message {
				t.Errorf("%s has no message in %s", definition.Code, language)
			}
		}
	}
}
