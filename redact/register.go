package redact

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
)

// minRegisteredBytes is the shortest value that is unlikely to occur by chance.
// Masking a shorter one would damage other text, and so give the value away.
const minRegisteredBytes = 6

var (
	registering sync.Mutex
	registered  atomic.Pointer[registry]
)

// Register makes the whole process mask these values wherever they appear, also
// when URL-escaped, quoted, JSON-escaped, or encoded as base64 or hex. Call it
// at start-up with the passwords and keys from your configuration.
//
// Empty values are ignored, so an unset variable needs no check. A value shorter
// than 6 bytes is reported by its position; the others are still registered.
func Register(values ...string) error {
	var forms []string
	var problems []error
	for i, value := range values {
		// A secret read from a file ends in a newline that its users strip.
		switch trimmed := strings.TrimSpace(value); {
		case trimmed == "":
		case len(trimmed) < minRegisteredBytes:
			problems = append(problems, fmt.Errorf(
				"redact: value %d of %d is too short to mask safely: it needs at least %d bytes",
				i+1, len(values), minRegisteredBytes))
		default:
			forms = append(forms, encodedForms(trimmed)...)
		}
	}
	if len(forms) > 0 {
		registering.Lock()
		defer registering.Unlock()
		registered.Store(registered.Load().with(forms))
	}
	return errors.Join(problems...)
}

func encodedForms(value string) []string {
	unquote := func(s string) string { return s[1 : len(s)-1] }
	asJSON, _ := json.Marshal(value) // a string always marshals
	quoted := unquote(strconv.Quote(value))
	forms := []string{
		value,
		url.QueryEscape(value),
		url.PathEscape(value),
		url.User(value).String(),
		quoted,
		unquote(strconv.Quote(quoted)),
		unquote(strconv.QuoteToASCII(value)),
		unquote(string(asJSON)),
		unquote(strconv.Quote(unquote(string(asJSON)))),
		hex.EncodeToString([]byte(value)),
	}
	for _, encoding := range []*base64.Encoding{base64.StdEncoding, base64.URLEncoding} {
		whole := encoding.EncodeToString([]byte(value))
		forms = append(forms, whole, strings.TrimRight(whole, "="))
		// Inside a longer text, such as "user:password", the value can start at
		// three offsets. Keep the characters that depend on it alone.
		for offset := range 3 {
			shifted := encoding.EncodeToString(append(make([]byte, offset), value...))
			forms = append(forms, shifted[(offset*8+5)/6:(offset+len(value))*8/6])
		}
	}
	return forms
}

// registry finds any number of texts during the scanner's one pass. It is never
// changed once published, so readers take no lock.
type registry struct {
	events eventTable
	byHead map[string][]string // by the first minRegisteredBytes, longest first
}

func (r *registry) eventTable() *eventTable {
	if r == nil {
		return builtinEvents
	}
	return &r.events
}

// with returns a copy of r, which may be nil, that also holds forms.
func (r *registry) with(forms []string) *registry {
	next := &registry{events: *r.eventTable(), byHead: map[string][]string{}}
	if r != nil {
		next.byHead = maps.Clone(r.byHead)
	}
	for _, form := range forms {
		head := form[:minRegisteredBytes]
		if slices.Contains(next.byHead[head], form) {
			continue
		}
		group := append(slices.Clone(next.byHead[head]), form)
		slices.SortFunc(group, func(a, b string) int { return len(b) - len(a) })
		next.byHead[head] = group
		next.events[windowOf(form)] |= atRegistered
	}
	return next
}

// longestPrefix returns the length of the longest text with which s begins, or 0.
func (r *registry) longestPrefix(s string) int {
	for _, form := range r.byHead[upTo(s, 0, minRegisteredBytes)] {
		if strings.HasPrefix(s, form) {
			return len(form)
		}
	}
	return 0
}
