package chaos

import "context"

// Func returns fn with the plan's faults applied to its calls. A call that a fault
// fails returns the zero T; if fn ran, its own result and error are dropped.
func Func[T any](plan Plan, fn func(context.Context) (T, error)) func(context.Context) (T, error) {
	return func(ctx context.Context) (T, error) {
		var zero T
		fault := plan.Next()
		if !fault.wait(ctx) {
			return zero, ctx.Err()
		}
		if fault.kind == kindPass {
			return fn(ctx)
		}
		if fault.afterWork || fault.kind == kindCut {
			_, _ = fn(ctx)
		}
		return zero, fault.strike(ctx)
	}
}
