package dictionary_test

import (
	"bytes"
	"fmt"
	"io"
	"log"

	"github.com/staunch/staunch/dictionary"
	"github.com/staunch/staunch/fault"
)

func ExampleMarkdown() {
	catalog, err := fault.NewCatalog(fault.Config{Rules: []fault.Rule{
		fault.Is(io.EOF, fault.Entry{Code: "order_paid", Kind: fault.FailedPrecondition, Message: "The order is already paid."}),
	}})
	if err != nil {
		log.Fatal(err)
	}
	for row := range bytes.Lines(dictionary.Markdown(catalog)) {
		if bytes.Contains(row, []byte("order_paid")) {
			fmt.Printf("%s", row)
		}
	}
	// Output: | `order_paid` | 409 | FAILED_PRECONDITION | no | The order is already paid. |
}
