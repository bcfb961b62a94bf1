// Package dictionary publishes a catalog, so that the list of errors which
// clients read is the one that the service runs on.
//
// staunchhttp.Dictionary serves it as pages, and staunchtest.StableCodes keeps
// it from changing under them.
package dictionary

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/staunch/staunch/contract"
	"github.com/staunch/staunch/fault"
)

// JSON returns the catalog's definitions as an array.
func JSON(catalog *fault.Catalog) []byte { return indented(catalog.Definitions()) }

func indented(document any) []byte {
	text, err := json.MarshalIndent(document, "", "  ")
	contract.Invariant(err == nil, "a dictionary holds only what JSON can")
	return append(text, '\n')
}

// Markdown returns the catalog as a table.
func Markdown(catalog *fault.Catalog) []byte {
	var table bytes.Buffer
	table.WriteString("| Code | HTTP | gRPC | Retryable | Message |\n|---|---|---|---|---|\n")
	for _, d := range catalog.Definitions() {
		retryable := "no"
		if d.Retryable {
			retryable = "yes"
		}
		fmt.Fprintf(&table, "| `%s` | %d | %s | %s | %s |\n", d.Code, d.Status, grpcName(d.Kind), retryable, cell(d.Message))
	}
	return table.Bytes()
}

func grpcName(kind fault.Kind) string {
	if kind == fault.Canceled {
		return "CANCELLED" // the protocol's spelling, which Go's differs from
	}
	return strings.ToUpper(kind.String())
}

// cell keeps text from being read as Markdown or HTML, or from ending its row.
func cell(text string) string {
	var escaped strings.Builder
	for _, r := range strings.Join(strings.Fields(text), " ") {
		if strings.ContainsRune("\\`*_[]<>|&~#$", r) {
			escaped.WriteByte('\\')
		}
		escaped.WriteRune(r)
	}
	return escaped.String()
}
