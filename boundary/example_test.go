package boundary_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"

	"github.com/staunch/staunch/boundary"
)

// printing returns a boundary whose records leave out what varies.
func printing() *boundary.Boundary {
	steady := func(_ []string, a slog.Attr) slog.Attr {
		if slices.Contains([]string{"time", "duration", "request_id", "stack"}, a.Key) {
			return slog.Attr{}
		}
		return a
	}
	return boundary.New(boundary.Config{Logger: slog.New(slog.NewTextHandler(os.Stdout, &slog.HandlerOptions{ReplaceAttr: steady}))})
}

func ExampleBoundary_Do() {
	b, ctx := printing(), context.Background()
	err := b.Do(ctx, "orders.ship", func(ctx context.Context) error {
		boundary.Attach(ctx, slog.Int("order_id", 7))
		return errors.New("open postgres://app:hunter22@db/shop")
	})
	fmt.Println(err != nil)
	// Output:
	// level=ERROR msg="operation failed" operation=orders.ship code=internal class=bug error="open postgres://app:[REDACTED]@db/shop" unmapped=true order_id=7
	// true
}

func ExampleBoundary_Group() {
	b, ctx := printing(), context.Background()
	loadOrder, loadStock := untilCancelled, explode
	err := b.Group(ctx, "orders.page", func(g *boundary.Group) {
		g.Go(loadOrder)
		g.Go(loadStock)
	})
	fmt.Println(err)
	// Output:
	// level=ERROR msg="operation failed" operation=orders.page code=internal class=bug error="panic: oops"
	// panic: oops
}

func ExampleLoop() {
	b, ctx := printing(), context.Background()
	var sent []string
	mail := worker(&sent, "panics", "welcome", "panics")
	err := boundary.Loop(ctx, b, boundary.Worker[string]{
		Operation: "mail.send",
		Next:      mail.Next,
		ID:        mail.ID,
		Handle:    mail.Handle,
	})
	fmt.Println(sent, err)
	// Output:
	// level=ERROR msg="operation failed" operation=mail.send code=internal class=bug error="panic: oops" item=panics
	// [panics welcome] <nil>
}
