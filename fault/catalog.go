package fault

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"regexp"

	"github.com/staunch/staunch/internal/mark"
)

// Config describes a catalog.
type Config struct {
	// Rules are tried in order on each error of a chain, before the built-in
	// ones. A rule that uses a built-in code rewords it, and must keep its
	// meaning.
	Rules []Rule
}

// Catalog classifies errors. It does not change, and is safe for concurrent
// use. A nil *Catalog knows the built-in errors alone.
type Catalog struct {
	rules    []compiledRule
	verdicts map[string]*Verdict // by code
}

type compiledRule struct {
	Rule
	verdict *Verdict
}

// NewCatalog checks the rules, and reports every problem with them at once.
func NewCatalog(config Config) (*Catalog, error) {
	c := &Catalog{verdicts: maps.Clone(builtinCatalog.verdicts)}
	var problems []error
	for i, rule := range config.Rules {
		for _, problem := range c.add(rule) {
			problems = append(problems, fmt.Errorf("fault: rule %d (%q): %w", i+1, rule.entry.Code, problem))
		}
	}
	if len(problems) > 0 {
		return nil, errors.Join(problems...)
	}
	return c, nil
}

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
		neutral := cmp.Or(builtin, builtinCatalog.builtin(kinds[rule.entry.Kind].code))
		rule.entry.Message = cmp.Or(rule.entry.Message, neutral.Message)
		verdict = rule.entry.verdict()
		if builtin != nil && !sameMeaning(builtin, verdict) {
			problems = append(problems, fmt.Errorf("the code is built in, with kind %s and status %d; choose another", builtin.Kind, builtin.Status))
		}
		c.verdicts[verdict.Code] = verdict
	}
	c.rules = append(c.rules, compiledRule{rule, verdict})
	return problems
}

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
		Code: e.Code, Message: e.Message, Status: cmp.Or(e.Status, kind.status),
		Transient: (kind.transient || e.Transient) && !e.Permanent,
	}
}

func (c *Catalog) builtin(code mark.Code) *Verdict { return c.verdicts[string(code)] }

func (c *Catalog) unmapped() Verdict {
	v := *c.builtin(mark.Internal)
	v.Unmapped = true
	return v
}
