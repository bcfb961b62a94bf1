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

// LocalizeFields returns fields with each message in the first of the given
// languages that has it, chosen as in [Catalog.Localize]. It does not change fields.
func (c *Catalog) LocalizeFields(fields Fields, languages string) Fields {
	if len(fields) == 0 {
		return fields
	}
	c = c.orBuiltin()
	preferred, localized := accept.Preferred(languages), slices.Clone(fields)
	for i, field := range fields {
		if words, values := c.phrases.find(field.Message); words != nil {
			localized[i].Message = fill(words[words.choose(preferred, c.languageOf(words))], values)
		}
	}
	return localized
}

// phrasebook knows field messages by their text. A field's code would not do: one
// code has many messages, and they hold limits and positions.
type phrasebook struct {
	wordings map[string]wording // by the original text
	patterns []pattern          // the longest, which says most, first
}

// pattern recognises a text that has placeholders.
type pattern struct {
	text    string
	matcher *regexp.Regexp
}

// find returns message's wording, or nil, and what stands in its placeholders.
func (b *phrasebook) find(message string) (words wording, values map[string]string) {
	if words := b.wordings[message]; words != nil {
		return words, nil
	}
	for _, p := range b.patterns {
		if match := p.matcher.FindStringSubmatch(message); match != nil {
			values = map[string]string{}
			for i, name := range placeholder.FindAllString(p.text, -1) {
				values[name[1:len(name)-1]] = match[i+1]
			}
			return b.wordings[p.text], values
		}
	}
	return nil, nil
}

func (b *phrasebook) add(text string, words wording) {
	b.wordings[text] = words
	literals := placeholder.Split(strings.ToValidUTF8(text, ""), -1)
	if len(literals) == 1 {
		return
	}
	for i, literal := range literals {
		literals[i] = regexp.QuoteMeta(literal)
	}
	b.patterns = append(b.patterns, pattern{text, regexp.MustCompile(`(?s)^` + strings.Join(literals, `(.*?)`) + `$`)})
	slices.SortStableFunc(b.patterns, func(x, y pattern) int { return cmp.Compare(len(y.text), len(x.text)) })
}

func builtinPhrasebook() phrasebook {
	b := phrasebook{wordings: map[string]wording{}}
	for _, words := range builtinPhrases {
		b.add(words[english], maps.Clone(words))
	}
	return b
}

func (c *Catalog) addFieldTranslations(translations map[string]map[string]string) (problems []error) {
	for _, language := range slices.Sorted(maps.Keys(translations)) {
		problems = append(problems, checkLanguage(language)...)
		for _, original := range slices.Sorted(maps.Keys(translations[language])) {
			text := translations[language][original]
			if text == "" {
				problems = append(problems, fmt.Errorf("fault: field translation %q: the message for %q is empty", language, original))
			}
			for _, name := range placeholder.FindAllString(text, -1) {
				if !strings.Contains(original, name) {
					problems = append(problems, fmt.Errorf("fault: field translation %q: %q has no %s", language, original, name))
				}
			}
			if c.phrases.wordings[original] == nil {
				c.phrases.add(original, wording{c.language: original})
			}
			c.phrases.wordings[original][strings.ToLower(language)] = text
		}
	}
	return problems
}
