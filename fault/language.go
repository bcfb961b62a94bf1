package fault

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/staunch/staunch/internal/accept"
)

const english = "en"

// wording is one code's message, by language in lower case.
type wording map[string]string

// Localize returns v's message in the first of the given languages that has it,
// or else as it is, and says which language that was. languages has the form of
// an Accept-Language header: "uk", or "uk-UA, ru;q=0.5".
func (c *Catalog) Localize(v Verdict, languages string) (message, language string) {
	c = c.orBuiltin()
	if v.verbatim {
		return v.Message, c.language
	}
	words := c.wordings[v.Code]
	own := c.languageOf(words)
	if v.Message != fill(words[own], v.Data) {
		// A rule wrote it for this occurrence. A neutral message would say less.
		words, own = c.translations[v.Code], c.language
	}
	if languages == "" {
		return v.Message, own
	}
	if tag := words.choose(accept.Preferred(languages), own); tag != own {
		return fill(words[tag], v.Data), tag
	}
	return v.Message, own
}

// choose returns the language that serves the first preference that it can, or own.
func (w wording) choose(preferred []string, own string) string {
	for _, wanted := range preferred {
		if wanted == "*" {
			break
		}
		// Programs and locales write "uk_UA".
		if tag := w.nearest(strings.ReplaceAll(wanted[:min(len(wanted), longestTag)], "_", "-"), own); tag != "" {
			return tag
		}
	}
	return own
}

const longestTag = 35

// nearest returns the language, of w's and own, that best serves a reader of
// wanted, or "". "uk-ua" is content with "uk", and failing that "pt" with "pt-br".
func (w wording) nearest(wanted, own string) string {
	for tag := wanted; tag != ""; tag = tag[:max(0, strings.LastIndexByte(tag, '-'))] {
		if _, ok := w[tag]; ok || tag == own {
			return tag
		}
	}
	if primary(own) == primary(wanted) {
		return own
	}
	var first string
	for tag := range w {
		if primary(tag) == primary(wanted) && (first == "" || tag < first) {
			first = tag
		}
	}
	return first
}

func primary(tag string) string {
	language, _, _ := strings.Cut(tag, "-")
	return language
}

// languageOf returns the language that a code falls back to.
func (c *Catalog) languageOf(words wording) string {
	return cmp.Or(words.nearest(c.language, ""), english)
}

var placeholder = regexp.MustCompile(`\{\w+\}`)

// fill replaces each {name} that data has a value for.
func fill(text string, data map[string]string) string {
	if len(data) == 0 || !strings.Contains(text, "{") {
		return text
	}
	return placeholder.ReplaceAllStringFunc(text, func(name string) string {
		if value, ok := data[name[1:len(name)-1]]; ok {
			return value
		}
		return name
	})
}

var wellFormedLanguage = regexp.MustCompile(`^[a-z]{2,3}(-[a-z0-9]{1,8}){0,3}$`)

func checkLanguage(language string) []error {
	if !wellFormedLanguage.MatchString(strings.ToLower(language)) {
		return []error{fmt.Errorf(`fault: language %q must look like "uk" or "pt-BR"`, language)}
	}
	return nil
}

func (c *Catalog) addTranslations(translations map[string]map[string]string) (problems []error) {
	c.translations = map[string]wording{}
	for code := range c.wordings {
		c.translations[code] = wording{}
	}
	for _, language := range slices.Sorted(maps.Keys(translations)) {
		problems = append(problems, checkLanguage(language)...)
		for _, code := range slices.Sorted(maps.Keys(translations[language])) {
			switch text := translations[language][code]; {
			case c.wordings[code] == nil:
				problems = append(problems, fmt.Errorf("fault: translation %q: no entry has the code %q", language, code))
			case text == "":
				problems = append(problems, fmt.Errorf("fault: translation %q: the message of %q is empty", language, code))
			default:
				c.translations[code][strings.ToLower(language)] = text
			}
		}
	}
	for _, rule := range c.rules {
		if e := &rule.entry; rule.verdict != nil && e.neutral() {
			maps.Copy(c.wordings[e.Code], c.translations[string(kinds[e.Kind].code)])
		}
	}
	for code, words := range c.translations {
		maps.Copy(c.wordings[code], words)
	}
	return problems
}
