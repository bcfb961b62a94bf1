package redact

import (
	"errors"
	"fmt"
	"log/slog"
	"unique"
)

// Secret is a string that shows as [REDACTED] when it is printed, marshalled or
// logged. The zero Secret is empty, and == compares the values held.
type Secret struct{ value hidden }

// NewSecret wraps value. It does not [Register] it.
func NewSecret(value string) Secret { return Secret{hide(value)} }

// Reveal returns the value.
func (s Secret) Reveal() string { return s.value.reveal() }

// String returns the mask.
func (Secret) String() string { return mask }

// Format prints the mask under every verb.
func (Secret) Format(f fmt.State, verb rune) { formatText(f, verb, mask) }

// LogValue returns the mask.
func (Secret) LogValue() slog.Value { return slog.StringValue(mask) }

// MarshalText returns the mask, which encoding/json uses too.
func (Secret) MarshalText() ([]byte, error) { return []byte(mask), nil }

// UnmarshalText reads a secret from configuration, JSON included. It refuses
// the mask, so that a marshalled Secret cannot come back as a wrong password.
func (s *Secret) UnmarshalText(text []byte) error {
	if string(text) == mask {
		return errors.New("redact: cannot decode a Secret from " + mask + ": its value was left out when it was encoded")
	}
	*s = NewSecret(string(text))
	return nil
}

// hidden keeps a string behind a pointer. fmt calls no methods on an unexported
// field and prints its insides instead, but it never follows a *string.
type hidden struct{ handle unique.Handle[string] }

func hide(s string) hidden {
	if s == "" {
		return hidden{}
	}
	return hidden{unique.Make(s)}
}

func (h hidden) reveal() string {
	if h == (hidden{}) {
		return ""
	}
	return h.handle.Value()
}

// formatText prints text as a string, whatever the verb asked for.
func formatText(f fmt.State, verb rune, text string) {
	if verb != 'q' {
		verb = 's'
	}
	fmt.Fprintf(f, fmt.FormatString(f, verb), text)
}
