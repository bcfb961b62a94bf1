package fault_test

import (
	"strings"
	"testing"

	"github.com/staunch/staunch/fault"
)

func TestFieldMessagesAreTranslatedByTheirText(t *testing.T) {
	for _, c := range []struct{ fallback, languages, message, want string }{
		{"", "uk-UA", "At least 3 (of 5).", "З 5 щонайменше 3."},
		{"", "uk", "At least 3 cups.", "Щонайменше 3 cups."},
		{"", "en, uk;q=0.5", "At least 3.", "At least 3."},
		{"", "ru, uk;q=0.5", "At least {n}.", "Щонайменше {n}."},
		{"", "ru", "At least 3.", "At least 3."},
		{"", "uk", "Unheard of.", "Unheard of."},
		{"", "ru", "Must be between -128 and 127.", "Должно быть от -128 до 127."},
		{"", "de", "Must be a string.", "Muss Text sein."},
		{"", "", "Must be a string.", "Must be a string."},
		{"uk", "", "Must be a string.", "Має бути рядком."},
		{"fr", "", "Must be a string.", "Must be a string."},
	} {
		catalog, err := fault.NewCatalog(fault.Config{Language: c.fallback, FieldTranslations: map[string]map[string]string{
			"uk": {"At least {n}.": "Щонайменше {n}.", "At least {n} (of {all}).": "З {all} щонайменше {n}."},
			"DE": {"Must be a string.": "Muss Text sein."},
		}})
		if err != nil {
			t.Fatal(err)
		}
		fields := fault.Fields{{Message: c.message}}
		if got := catalog.LocalizeFields(fields, c.languages)[0].Message; got != c.want || fields[0].Message != c.message {
			t.Errorf("%v: got %q, and the original is now %q", c, got, fields[0].Message)
		}
	}
}

func TestBadFieldTranslationsAreAllReported(t *testing.T) {
	_, err := fault.NewCatalog(fault.Config{FieldTranslations: map[string]map[string]string{
		"Ukrainian": {"Missing.": "", "At least {n}.": "Щонайменше {min}."},
	}})
	for _, want := range []string{"must look like", "is empty", "has no {min}"} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q in it", err, want)
		}
	}
}
