package fault

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
)

// Definition is all that a catalog publishes about one code.
type Definition struct {
	Code string `json:"code"`
	// Type is the RFC 9457 problem type; see [Config.TypeBase].
	Type      string `json:"type"`
	Kind      Kind   `json:"kind"`
	Status    int    `json:"status"`
	Retryable bool   `json:"retryable"`
	Message   string `json:"message"`
	// Messages has the message in every language that it has one in.
	Messages map[string]string `json:"messages"`
	BuiltIn  bool              `json:"built_in"`
}

// Title returns the RFC 9457 title, which is the phrase of the status.
func (d *Definition) Title() string {
	if d.Status == statusClientClosed {
		return "Client Closed Request"
	}
	return cmp.Or(http.StatusText(d.Status), "Error")
}

// Definitions lists every code that the catalog can answer with, the built-in
// ones included, in alphabetical order.
func (c *Catalog) Definitions() []Definition {
	c = c.orBuiltin()
	var definitions []Definition
	for _, code := range slices.Sorted(maps.Keys(c.verdicts)) {
		v := c.verdicts[code]
		definitions = append(definitions, Definition{
			Code: code, Type: c.Type(code), Kind: v.Kind, Status: v.Status, Retryable: v.Transient,
			Message: v.Message, Messages: maps.Clone(c.wordings[code]), BuiltIn: builtinCatalog.verdicts[code] != nil,
		})
	}
	return definitions
}

// Type returns the RFC 9457 problem type of a code.
func (c *Catalog) Type(code string) string {
	if base := c.orBuiltin().typeBase; base != "" {
		return base + code
	}
	return "about:blank"
}
