package overload

import (
	"net/http"
	"time"

	"github.com/failsafe-go/failsafe-go/budget"
	"github.com/failsafe-go/failsafe-go/circuitbreaker"
	"github.com/failsafe-go/failsafe-go/failsafehttp"
	"github.com/failsafe-go/failsafe-go/retrypolicy"
	"github.com/hashicorp/go-retryablehttp"

	"github.com/staunch/staunch/guard"
	"github.com/staunch/staunch/staunchhttp"
)

// client is one way to protect the calls to a dependency.
type client func(base http.RoundTripper) http.RoundTripper

const clientSettings = "failsafe-go's HTTP retry policy (three attempts, no wait) and its budget are on their defaults. " +
	"Its breaker has Staunch's thresholds (half of at least 20 calls in 10 s, open for 1 s)."

func staunchClient(policy guard.Policy) client {
	return func(base http.RoundTripper) http.RoundTripper {
		return staunchhttp.Transport(must(quietService().Guard("dependency", policy)), base)
	}
}

func plainClient(base http.RoundTripper) http.RoundTripper { return base }

func retryableClient(base http.RoundTripper) http.RoundTripper {
	c := retryablehttp.NewClient()
	c.HTTPClient, c.Logger = &http.Client{Transport: base}, nil
	return &retryablehttp.RoundTripper{Client: c}
}

func failsafeRetry(base http.RoundTripper) http.RoundTripper {
	return failsafehttp.NewRoundTripper(base, failsafehttp.NewRetryPolicyBuilder().Build())
}

func budgetedRetry() retrypolicy.Builder[*http.Response] {
	return failsafehttp.NewRetryPolicyBuilder().WithBudget(budget.New())
}

func failsafeBudget(base http.RoundTripper) http.RoundTripper {
	return failsafehttp.NewRoundTripper(base, budgetedRetry().Build())
}

func failsafeBreaker(base http.RoundTripper) http.RoundTripper {
	breaker := circuitbreaker.NewBuilder[*http.Response]().
		HandleIf(func(resp *http.Response, err error) bool {
			return err != nil || resp.StatusCode >= http.StatusInternalServerError
		}).
		WithFailureRateThreshold(0.5, 20, 10*time.Second).WithDelay(time.Second).Build()
	return failsafehttp.NewRoundTripper(base, budgetedRetry().AbortOnErrors(circuitbreaker.ErrOpen).Build(), breaker)
}
