package fault

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"strings"

	"github.com/staunch/staunch/internal/mark"
)

// Config describes a catalog.
type Config struct {
	// Rules are tried in order on each error of a chain, before the built-in
	// ones. A rule that uses a built-in code rewords it, and must keep its
	// meaning.
	Rules []Rule
	// Language is that of the rules' messages, and the one to fall back to.
	// Default: "en".
	Language string
	// Translations has messages by language, then by code. The built-in codes
	// come in "en", "ru" and "uk".
	Translations map[string]map[string]string
	// FieldTranslations has the messages of [Fields] by language, then by their
	// original text, where a {name} matches anything and is carried over. The JSON
	// reader's messages come in "en", "ru" and "uk".
	FieldTranslations map[string]map[string]string
	// TypeBase, a URL that ends in a slash, makes each problem's type that URL
	// followed by its code. Default: the type is "about:blank".
	TypeBase string
}

// Catalog classifies errors. It does not change, and is safe for concurrent
// use. A nil *Catalog knows the built-in errors alone.
type Catalog struct {
	rules    []compiledRule
	verdicts map[string]*Verdict // by code
	wordings map[string]wording  // by code
	// translations has only what Config.Translations gave, by code.
	translations map[string]wording
	phrases      phrasebook
	language     string
	typeBase     string
}

type compiledRule struct {
	Rule
	verdict *Verdict
}

// NewCatalog checks the rules, and reports every problem with them at once.
func NewCatalog(config Config) (*Catalog, error) {
	c := withBuiltins(strings.ToLower(cmp.Or(config.Language, english)))
	problems := checkLanguage(c.language)
	if c.typeBase = config.TypeBase; c.typeBase != "" && !wellFormedBase.MatchString(c.typeBase) {
		problems = append(problems, errors.New(`fault: TypeBase must look like "https://api.example.com/errors/" or "/errors/"`))
	}
	for i, rule := range config.Rules {
		for _, problem := range c.add(rule) {
			problems = append(problems, fmt.Errorf("fault: rule %d (%q): %w", i+1, rule.entry.Code, problem))
		}
	}
	problems = append(problems, c.addFieldTranslations(config.FieldTranslations)...)
	if problems = append(problems, c.addTranslations(config.Translations)...); len(problems) > 0 {
		return nil, errors.Join(problems...)
	}
	c.chooseMessages()
	return c, nil
}

var wellFormedBase = regexp.MustCompile(`^(https?://[\w.:\[\]-]+)?/([\w.~%-]+/)*$`)

func withBuiltins(language string) *Catalog {
	c := &Catalog{verdicts: map[string]*Verdict{}, wordings: map[string]wording{}, phrases: builtinPhrasebook(), language: language}
	for _, entry := range builtinEntries {
		c.verdicts[entry.Code], c.wordings[entry.Code] = entry.verdict(), maps.Clone(entry.wording)
	}
	return c
}

func (c *Catalog) chooseMessages() {
	for code, v := range c.verdicts {
		v.Message = c.wordings[code][c.languageOf(c.wordings[code])]
	}
}

func (c *Catalog) orBuiltin() *Catalog { return cmp.Or(c, builtinCatalog) }

func (c *Catalog) add(rule Rule) []error {
	problems := rule.entry.check()
	if err := rule.check(); err != nil {
		return append(problems, err)
	}
	for _, earlier := range c.rules {
		if earlier.entry.Code == rule.entry.Code {
			problems = append(problems, errors.New("an earlier rule has the same code"))
		}
		if earlier.shadows(&rule) {
			problems = append(problems, fmt.Errorf("it can never match: the rule for %q takes its errors first", earlier.entry.Code))
		}
	}
	var verdict *Verdict
	if rule.entry.Kind.valid() {
		builtin := builtinCatalog.verdicts[rule.entry.Code]
		verdict = rule.entry.verdict()
		if builtin != nil && !sameMeaning(builtin, verdict) {
			problems = append(problems, fmt.Errorf("the code is built in, with kind %s and status %d; choose another", builtin.Kind, builtin.Status))
		}
		c.verdicts[verdict.Code], c.wordings[verdict.Code] = verdict, c.wordingOf(&rule.entry)
	}
	c.rules = append(c.rules, compiledRule{rule, verdict})
	return problems
}

// wordingOf starts from the built-in messages only where they say the same.
func (c *Catalog) wordingOf(e *Entry) wording {
	words := wording{}
	if builtin, ok := builtinCatalog.wordings[e.Code]; ok {
		maps.Copy(words, builtin)
	} else if e.neutral() {
		maps.Copy(words, builtinCatalog.wordings[string(kinds[e.Kind].code)])
	}
	if e.Message != "" {
		words[c.language] = e.Message
	}
	return words
}

// neutral reports whether e borrows the messages of its kind.
func (e *Entry) neutral() bool { return e.Message == "" && builtinCatalog.wordings[e.Code] == nil }

func sameMeaning(a, b *Verdict) bool {
	return a.Kind == b.Kind && a.Status == b.Status && a.Transient == b.Transient
}

// In upper case, a code is the reason of a gRPC ErrorInfo, which sets its shape.
var wellFormedCode = regexp.MustCompile(`^[a-z][a-z0-9_]{1,61}[a-z0-9]$`)

func (e *Entry) check() []error {
	var problems []error
	if !wellFormedCode.MatchString(e.Code) {
		problems = append(problems, errors.New(`the code must look like "order_not_found", in 3 to 63 characters`))
	}
	if !e.Kind.valid() {
		problems = append(problems, errors.New("it needs a Kind"))
	} else if class := kinds[e.Kind].class; e.Transient && (class == Bug || class == Cancelled) {
		problems = append(problems, fmt.Errorf("kind %s cannot be Transient; use Unavailable or Aborted", e.Kind))
	}
	if e.Status != 0 && (e.Status < http.StatusBadRequest || e.Status > 599) {
		problems = append(problems, fmt.Errorf("status %d is not an error status", e.Status))
	}
	if e.Transient && e.Permanent {
		problems = append(problems, errors.New("it cannot be both Transient and Permanent"))
	}
	return problems
}

func (e *Entry) verdict() *Verdict {
	kind := kinds[e.Kind]
	return &Verdict{
		Kind: e.Kind, Class: kind.class, Health: kind.class.health(),
		Code: e.Code, Status: cmp.Or(e.Status, kind.status),
		Transient: (kind.transient || e.Transient) && !e.Permanent,
	}
}

func (c *Catalog) builtin(code mark.Code) *Verdict { return c.verdicts[string(code)] }

func (c *Catalog) unmapped() Verdict {
	v := *c.builtin(mark.Internal)
	v.Unmapped = true
	return v
}
