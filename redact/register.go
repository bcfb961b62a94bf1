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

// registry finds any number of texts in one pass, by their first four bytes.
// It is never changed once published, so readers take no lock.
type registry struct {
	filter [1 << 16]bool
	byHead map[uint32][]string
}

func head(s string) uint32 {
	_ = s[3]
	return uint32(s[0]) | uint32(s[1])<<8 | uint32(s[2])<<16 | uint32(s[3])<<24
}

func filterSlot(head uint32) uint16 { return uint16(head * 0x9E3779B1 >> 16) }

// with returns a copy of r, which may be nil, that also holds forms.
func (r *registry) with(forms []string) *registry {
	next := &registry{byHead: map[uint32][]string{}}
	if r != nil {
		next.filter, next.byHead = r.filter, maps.Clone(r.byHead)
	}
	for _, form := range forms {
		if h := head(form); !slices.Contains(next.byHead[h], form) {
			next.filter[filterSlot(h)] = true
			next.byHead[h] = append(slices.Clip(next.byHead[h]), form)
		}
	}
	return next
}

func (sc *scanner) findRegistered() {
	r, s := registered.Load(), sc.s
	if r == nil {
		return
	}
	for i := 0; i+minRegisteredBytes <= len(s); i++ {
		h := head(s[i : i+4])
		if !r.filter[filterSlot(h)] {
			continue
		}
		for _, form := range r.byHead[h] {
			if strings.HasPrefix(s[i:], form) {
				sc.hide(i, i+len(form))
			}
		}
	}
}
