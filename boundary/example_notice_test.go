package boundary_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"

	"github.com/staunch/staunch/boundary"
)

func ExampleBoundary_Notice() {
	b, ctx := boundary.New(boundary.Config{Logger: slog.New(slog.DiscardHandler)}), context.Background()
	ship := func(context.Context) error { return errors.New("open postgres://app:hunter22@db/shop") }
	reply := func(text string) { fmt.Println(text[:strings.LastIndexByte(text, ' ')], "…") }

	if err := b.Do(ctx, "bot.ship", ship); err != nil {
		reply(b.Notice(ctx, err, "en").String())
	}
	// Output:
	// Something went wrong on our side.
	// Reference: …
}
