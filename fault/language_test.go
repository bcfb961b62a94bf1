package fault_test

import (
	"strings"
	"testing"
	"unicode"

	"github.com/staunch/staunch/fault"
)

type byCode = map[string]string

func speaking(t *testing.T, language string, translations map[string]byCode) *fault.Catalog {
	t.Helper()
	c, err := fault.NewCatalog(fault.Config{Language: language, Translations: translations, Rules: []fault.Rule{
		fault.Is(errMissing, fault.Entry{Code: "missing", Kind: fault.NotFound, Message: "own"}),
		fault.Is(errDeclined, fault.Entry{Code: "neutral", Kind: fault.NotFound}),
		fault.As(fault.Entry{Code: "funds", Kind: fault.NotFound, Message: "{left} left, {other}"}, func(e *fundsError) fault.Detail {
			return fault.Detail{Data: map[string]string{"left": e.available}}
		}),
		fault.As(fault.Entry{Code: "worded", Kind: fault.NotFound}, func(wordedError) fault.Detail { return fault.Detail{Message: "particular"} }),
	}})
	if err != nil {
		t.Fatal(err)
	}
	return c
}

type wordedError struct{}

func (wordedError) Error() string { return "PRIVATE" }

func wantLocalized(t *testing.T, c *fault.Catalog, err error, languages, want string) {
	t.Helper()
	if message, language := c.Localize(c.Classify(t.Context(), err), languages); language+": "+message != want {
		t.Errorf("%v in %.40q: got %s: %s, want %s", err, languages, language, message, want)
	}
}

func TestTheFirstWantedLanguageThatHasTheMessageWins(t *testing.T) {
	c := speaking(t, "", map[string]byCode{"uk": {"missing": "немає"}, "pt-BR": {"missing": "br"}, "pt-PT": {"missing": "pt"}})
	for want, headers := range map[string][]string{
		"en: own":   {"", "fr", "ru", "en-GB, uk", "uk;q=0", "uk;q=0.1, *", "-", ";;,", "\xff", "ukr", strings.Repeat("x-", 1<<16)},
		"uk: немає": {"uk", "UK-ua", "uk_UA.UTF-8", "ru, uk;q=0.5", "en;q=0.4, uk;q=0.5", "uk-Cyrl-UA"},
		"pt-br: br": {"pt-BR", "pt", "pt-AO, en;q=0.5"},
		"pt-pt: pt": {"pt-PT"},
	} {
		for _, header := range headers {
			wantLocalized(t, c, errMissing, header, want)
		}
	}
}

func TestACatalogFallsBackToItsOwnLanguageAndThenToEnglish(t *testing.T) {
	wantLocalized(t, nil, errStrange, "ru", "ru: На нашей стороне произошла ошибка.")
	for _, language := range []string{"uk", "uk-UA"} {
		c := speaking(t, language, map[string]byCode{"ru": {"missing": "нет"}})
		wantLocalized(t, c, errMissing, "en", strings.ToLower(language)+": own")
		wantLocalized(t, c, errMissing, "uk, ru;q=0.5", strings.ToLower(language)+": own")
		wantLocalized(t, c, errStrange, "fr", "uk: На нашому боці сталася помилка.")
		wantLocalized(t, c, errDeclined, "", "uk: Нічого не знайдено.")
		wantLocalized(t, c, errDeclined, "en-US", "en: Nothing was found.")
	}
	c := speaking(t, "de", nil)
	wantLocalized(t, c, errMissing, "en", "de: own")
	wantLocalized(t, c, errDeclined, "de", "en: Nothing was found.")
	wantLocalized(t, c, wordedError{}, "", "de: particular")
}

func TestAnEntryWithoutAMessageBorrowsTheTranslationsOfItsKind(t *testing.T) {
	c := speaking(t, "de", map[string]byCode{"de": {"not_found": "nichts"}, "fr": {"not_found": "rien", "neutral": "aucun"}})
	wantLocalized(t, c, errDeclined, "", "de: nichts")
	wantLocalized(t, c, errDeclined, "fr", "fr: aucun")
	wantLocalized(t, c, errMissing, "fr", "de: own")
}

func TestARulesOwnMessageYieldsOnlyToATranslationOfItsCode(t *testing.T) {
	c := speaking(t, "", map[string]byCode{"uk": {"worded": "переклад"}, "fr": {"not_found": "rien"}})
	wantLocalized(t, c, wordedError{}, "ru, fr", "en: particular")
	wantLocalized(t, c, wordedError{}, "uk", "uk: переклад")
}

func TestPlaceholdersAreFilledOnceInEveryLanguage(t *testing.T) {
	c := speaking(t, "", map[string]byCode{"uk": {"funds": "лишилося {left}"}})
	wantLocalized(t, c, &fundsError{available: "$1 {left}"}, "", "en: $1 {left} left, {other}")
	wantLocalized(t, c, &fundsError{available: "$1 {left}"}, "uk", "uk: лишилося $1 {left}")
}

func TestBadLanguageSettingsAreAllReported(t *testing.T) {
	_, err := fault.NewCatalog(fault.Config{Language: "english", TypeBase: "https://example.com/errors",
		Rules:        []fault.Rule{fault.Is(errMissing, fault.Entry{Code: "kindless"})},
		Translations: map[string]byCode{"uk_UA": {"typo": "x", "timeout": ""}}})
	for _, want := range []string{`"english" must look`, `"uk_UA" must look`, `no entry has the code "typo"`, `"timeout" is empty`, "TypeBase", "needs a Kind"} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v does not say %s", err, want)
		}
	}
}

func TestEveryBuiltInCodeSpeaksThreeLanguages(t *testing.T) {
	foreignLetters := map[string]string{"en": "", "ru": "іїєґ", "uk": "ыэъё'"}
	for _, d := range (*fault.Catalog)(nil).Definitions() {
		for language, foreign := range foreignLetters {
			text := strings.ToLower(d.Messages[language])
			cyrillic := strings.ContainsFunc(text, func(r rune) bool { return unicode.Is(unicode.Cyrillic, r) })
			if !d.BuiltIn || !strings.HasSuffix(text, ".") || strings.ContainsAny(text, foreign) || cyrillic == (language == "en") {
				t.Errorf("%s in %s: %q", d.Code, language, text)
			}
		}
	}
}

func TestChangingADefinitionLeavesTheCatalogAlone(t *testing.T) {
	c := speaking(t, "", nil)
	for _, d := range c.Definitions() {
		clear(d.Messages)
	}
	wantLocalized(t, c, errDeclined, "uk", "uk: Нічого не знайдено.")
}
