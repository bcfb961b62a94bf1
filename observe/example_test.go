package observe_test

import (
	"context"
	"fmt"

	"github.com/staunch/staunch/boundary"
	"github.com/staunch/staunch/observe"
)

func ExampleFunc() {
	observer := observe.Func(func(_ context.Context, e observe.Event) {
		if e.Type == observe.Work && !e.Nested {
			fmt.Println(e.Name, e.Verdict.Class)
		}
	})

	b := boundary.New(boundary.Config{Observer: observer})
	_ = b.Do(context.Background(), "orders.ship", func(context.Context) error { return nil })
	// Output: orders.ship success
}
