package guard_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"log/slog"
	"time"

	"github.com/staunch/staunch"
	"github.com/staunch/staunch/fault"
	"github.com/staunch/staunch/guard"
	"github.com/staunch/staunch/shed"
)

func recommendationsService() (*staunch.Service, *guard.Guard) {
	svc := must(staunch.New(staunch.Config{Name: "shop", Logger: slog.New(slog.DiscardHandler)}))
	return svc, must(svc.Guard("recommendations", guard.Policy{MaxAttempts: 1}))
}

func ExampleFallback() {
	ctx := context.Background()
	_, recommendations := recommendationsService()
	fetch := func(context.Context) ([]string, error) { return nil, fault.Transient(errors.New("connection reset")) }

	fallback, err := guard.NewFallback(recommendations, guard.FallbackConfig[[]string]{
		MaxAge:  10 * time.Minute,
		Default: &[]string{"bestsellers"},
	})
	if err != nil {
		log.Fatal(err)
	}
	result, err := fallback.Do(ctx, "customer 7", func(ctx context.Context) ([]string, error) {
		return guard.CallSafe(ctx, recommendations, fetch)
	})
	fmt.Println(result.Value, result.Source, err)
	// Output: [bestsellers] default <nil>
}

func ExampleFallback_feature() {
	ctx := context.Background()
	svc, recommendations := recommendationsService()
	fetch := func(context.Context) ([]string, error) { return []string{"tea"}, nil }
	fallback := must(guard.NewFallback(recommendations, guard.FallbackConfig[[]string]{Default: new([]string)}))

	feature, err := svc.Limiter().Feature("recommendations", shed.Sheddable)
	if err != nil {
		log.Fatal(err)
	}
	feature.Set(shed.Off)
	result, err := fallback.Do(ctx, "customer 7", func(ctx context.Context) ([]string, error) {
		ctx, err := feature.Enter(ctx)
		if err != nil {
			return nil, err
		}
		return guard.CallSafe(ctx, recommendations, fetch)
	})
	fmt.Println(result.Source, errors.Is(result.Cause, shed.ErrFeatureOff), err)
	// Output: default true <nil>
}
