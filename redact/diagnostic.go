package redact

import (
	"database/sql/driver"
	"fmt"
	"log/slog"
	"strings"
)

const diagnosticPlaceholder = "[DIAGNOSTIC]"

// Diagnostic is the redacted text of an error chain, at most 64 KiB, to be
// stored for the service's owner.
//
// Even redacted, such text names hosts, tables and code, so it must not become
// a public message by accident: fmt and encoding/json show only [DIAGNOSTIC].
// [Diagnostic.ForOwner], log/slog and database/sql get the text. The zero
// Diagnostic is empty, and == compares the texts.
type Diagnostic struct{ text hidden }

// Diagnose captures the text of err. A nil error gives the zero Diagnostic.
func Diagnose(err error) Diagnostic {
	if err == nil {
		return Diagnostic{}
	}
	text, _ := errorText(err)
	return newDiagnostic(text)
}

func newDiagnostic(text string) Diagnostic {
	// PostgreSQL refuses NUL and invalid UTF-8, which would lose the whole row.
	text = strings.ReplaceAll(strings.ToValidUTF8(Text(text), "\uFFFD"), "\x00", "\uFFFD")
	return Diagnostic{hide(truncate(text))}
}

// ForOwner returns the text, for a view that only the service's owner can see.
func (d Diagnostic) ForOwner() string { return d.text.reveal() }

// Format prints the placeholder under every verb.
func (Diagnostic) Format(f fmt.State, verb rune) { formatText(f, verb, diagnosticPlaceholder) }

// MarshalText returns the placeholder, which encoding/json uses too.
func (Diagnostic) MarshalText() ([]byte, error) { return []byte(diagnosticPlaceholder), nil }

// LogValue returns the text.
func (d Diagnostic) LogValue() slog.Value { return slog.StringValue(d.ForOwner()) }

// Value returns the text for a SQL column. It is never NULL.
func (d Diagnostic) Value() (driver.Value, error) { return d.ForOwner(), nil }

// Scan reads a text column, with NULL as empty. It redacts again, because the
// row may be older than a registered secret.
func (d *Diagnostic) Scan(src any) error {
	switch src := src.(type) {
	case nil:
		*d = Diagnostic{}
	case string:
		*d = newDiagnostic(src)
	case []byte:
		*d = newDiagnostic(string(src))
	default:
		return fmt.Errorf("redact: cannot scan %T into a Diagnostic: the column must hold text", src)
	}
	return nil
}
