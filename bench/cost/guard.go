package main

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/failsafe-go/failsafe-go"
	"github.com/failsafe-go/failsafe-go/budget"
	"github.com/failsafe-go/failsafe-go/bulkhead"
	"github.com/failsafe-go/failsafe-go/circuitbreaker"
	"github.com/failsafe-go/failsafe-go/retrypolicy"
	"github.com/failsafe-go/failsafe-go/timeout"
	"github.com/sony/gobreaker/v2"

	"github.com/staunch/staunch"
	"github.com/staunch/staunch/fault"
	"github.com/staunch/staunch/guard"
)

// callee looks at Done, as every real one does.
func callee(ctx context.Context) (int, error) {
	select {
	case <-ctx.Done():
		return 0, ctx.Err()
	default:
		return 1, nil
	}
}

func quietService() *staunch.Service {
	return must(staunch.New(staunch.Config{Name: "bench", Logger: slog.New(slog.DiscardHandler)}))
}

func staunchCall(policy guard.Policy) contender {
	return contender{"Staunch", func(func(func())) func() bool {
		g := must(quietService().Guard("dependency", policy))
		return func() bool {
			n, _ := guard.CallIdempotent(context.Background(), g, callee)
			return n == 1
		}
	}}
}

func failsafeBreaker() circuitbreaker.CircuitBreaker[int] {
	return circuitbreaker.NewBuilder[int]().WithFailureRateThreshold(0.5, 20, 10*time.Second).WithDelay(time.Hour).Build()
}

// failsafeCall has the same policies as a guard, with one timeout for our two.
func failsafeCall(more ...failsafe.Policy[int]) contender {
	return contender{"failsafe-go", func(func(func())) func() bool {
		retry := retrypolicy.NewBuilder[int]().WithBackoff(50*time.Millisecond, 5*time.Second).WithJitterFactor(0.5).WithBudget(budget.New()).Build()
		executor := failsafe.With(append([]failsafe.Policy[int]{retry, failsafeBreaker(), bulkhead.New[int](1024)}, more...)...)
		return func() bool {
			n, _ := executor.GetWithExecution(func(e failsafe.Execution[int]) (int, error) { return callee(e.Context()) })
			return n == 1
		}
	}}
}

var guardedCall = row{
	name: "Retry, budget, breaker, bulkhead and timeout", versus: "failsafe-go", atLeast: 2.5,
	contenders: []contender{
		staunchCall(guard.Policy{}),
		failsafeCall(timeout.New[int](10 * time.Second)),
		{"context.WithTimeout alone", func(func(func())) func() bool {
			return func() bool {
				ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
				defer cancel()
				n, _ := callee(ctx)
				return n == 1
			}
		}},
	},
}

var guardedCallWithoutTimeouts = row{
	name: "The same without timeouts", versus: "failsafe-go", atLeast: 10, noAllocs: true,
	contenders: []contender{staunchCall(guard.Policy{Timeout: guard.Unlimited, AttemptTimeout: guard.Unlimited}), failsafeCall()},
}

var errDown = errors.New("down")

var rejection = row{
	name: "Rejection by an open breaker", versus: "failsafe-go", atLeast: 5, noAllocs: true,
	contenders: []contender{
		{"Staunch", func(func(func())) func() bool {
			g := must(quietService().Guard("dependency", guard.Policy{Breaker: guard.Breaker{Cooldown: time.Hour}}))
			for g.Stats().State != guard.BreakerOpen {
				_, _ = guard.Call(context.Background(), g, func(context.Context) (int, error) { return 0, fault.Transient(errDown) })
			}
			return func() bool {
				_, err := guard.CallIdempotent(context.Background(), g, callee)
				return err != nil
			}
		}},
		{"failsafe-go", func(func(func())) func() bool {
			breaker := failsafeBreaker()
			breaker.Open()
			executor := failsafe.With[int](breaker)
			return func() bool {
				_, err := executor.Get(func() (int, error) { return 1, nil })
				return err != nil
			}
		}},
		{"gobreaker", func(func(func())) func() bool {
			breaker := gobreaker.NewCircuitBreaker[int](gobreaker.Settings{Timeout: time.Hour})
			for breaker.State() != gobreaker.StateOpen {
				_, _ = breaker.Execute(func() (int, error) { return 0, errDown })
			}
			return func() bool {
				_, err := breaker.Execute(func() (int, error) { return 1, nil })
				return err != nil
			}
		}},
	},
}
