package tour

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/staunch/staunch/examples/shop/app"
	"github.com/staunch/staunch/examples/shop/demo"
	"github.com/staunch/staunch/examples/shop/orders"
	"github.com/staunch/staunch/internal/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

func TestTheShopKeepsEveryPromiseInAHundredColumns(t *testing.T) {
	var out strings.Builder
	if err := Run(t.Context(), &out, app.New); err != nil {
		t.Fatalf("%v\n%s", err, &out)
	}
	for line := range strings.SplitSeq(out.String(), "\n") {
		if utf8.RuneCountInString(line) > 100 {
			t.Errorf("too wide: %s", line)
		}
	}
}

func TestTheTourFailsWhenAPromiseIsBroken(t *testing.T) {
	for _, test := range []struct {
		name    string
		play    func(*stage)
		build   demo.Build
		promise string
	}{
		{"the shop hangs up", goodCheckout, around(func(app.Config, http.Handler, http.ResponseWriter, *http.Request) {
			panic(http.ErrAbortHandler)
		}), "POST /orders gets a well-formed answer"},
		{"fields are left out", invalidFields, rewriting(`"errors"`, `"other"`), "all three fields"},
		{"a code changes", notFound, rewriting("order_not_found", "missing"), "the domain's sentinel"},
		{"the provider's words leak", declinedCard, rewriting("The card", "issuer"), "the answer is in our words"},
		{"the client gets the password", secretInError, rewriting("Something", password), "the password is not in the answer"},
		{"the log gets the password", secretInPanic, around(func(c app.Config, next http.Handler, w http.ResponseWriter, r *http.Request) {
			c.Logger.Error(leak) // not the service's logger, which redacts
			next.ServeHTTP(w, r)
		}), "the password is not in the log"},
		{"an error is logged twice", secretInError, around(func(c app.Config, next http.Handler, w http.ResponseWriter, r *http.Request) {
			next.ServeHTTP(w, r)
			c.Logger.Error("again", "request_id", w.Header().Get("X-Request-Id"))
		}), "an error's request id"},
		{"an error is not logged", secretInError, with(func(c *app.Config) { c.Logger = new(testkit.Log).Logger() }), "an error's request id"},
		{"reads are not retried", flakyRead, with(func(c *app.Config) { c.Payments.Policy.MaxAttempts = 1 }), "the third attempt"},
		{"a checkout is repeated", lostResponse, around(func(_ app.Config, next http.Handler, w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			for _, w := range []http.ResponseWriter{httptest.NewRecorder(), w} {
				r.Body = io.NopCloser(bytes.NewReader(body))
				next.ServeHTTP(w, r)
			}
		}), "the provider's ledger has exactly one charge"},
		{"a lost charge is called retryable", lostResponse, rewriting(`"retryable":false`, `"retryable":true`), "the answer is unconfirmed"},
		{"the stock is not held", lostResponse, with(func(c *app.Config) { c.Stock = orders.NewStock(c.Stock.Products()) }), "the mug stays reserved"},
		{"the 401 is passed on", providerRefusesUs, rewriting(`"code":"internal"`, `"code":"unauthenticated"`), "our caller is not told"},
		{"the transports disagree", overGRPC, rewriting("order_not_found", "missing"), "the code and the message"},
		{"a stand-in passes for live", hungRecommendations, rewriting("last_good", "live"), "the answer is the last good one"},
		{"checkouts fail under load", hungRecommendations, with(func(c *app.Config) { c.Stock = orders.NewStock(nil) }), "at least 99%"},
		{"the breaker never opens", outage, with(func(c *app.Config) { c.Payments.Policy.Breaker.Disabled = true }), "the 500s open the breaker"},
		{"the breaker never closes", outage, with(func(c *app.Config) { c.Payments.Policy.Breaker.Probes = 1000 }), "the breaker closes"},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			var out strings.Builder
			err := run(t.Context(), &out, test.build, []scene{{test.name, test.play}})
			if err == nil || !strings.Contains(out.String(), "BROKEN "+test.promise) {
				t.Errorf("got %v, want %q broken:\n%s", err, test.promise, &out)
			}
		})
	}
}

func TestTheTourFailsWhenTheShopCannotBeBuilt(t *testing.T) {
	want := errors.New("no shop")
	err := Run(t.Context(), io.Discard, func(app.Config) (*app.App, error) { return nil, want })
	if !errors.Is(err, want) {
		t.Errorf("got %v", err)
	}
}

func TestAWordWiderThanAColumnIsSplit(t *testing.T) {
	full := strings.Repeat("é", columnWidth)
	if got, want := wrap([]string{"a " + full + "x b"}), []string{"a", full, "x b"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

// with builds a shop from a changed configuration.
func with(change func(*app.Config)) demo.Build {
	return func(config app.Config) (*app.App, error) {
		change(&config)
		return app.New(config)
	}
}

// around builds a shop with a middleware outside Staunch.
func around(serve func(app.Config, http.Handler, http.ResponseWriter, *http.Request)) demo.Build {
	return func(config app.Config) (*app.App, error) {
		shop, err := app.New(config)
		if err != nil {
			return nil, err
		}
		next := shop.Handler
		shop.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { serve(config, next, w, r) })
		return shop, nil
	}
}

// rewriting builds a shop whose answers have some text replaced.
func rewriting(text, replacement string) demo.Build {
	return around(func(_ app.Config, next http.Handler, w http.ResponseWriter, r *http.Request) {
		answer := httptest.NewRecorder()
		next.ServeHTTP(answer, r)
		maps.Copy(w.Header(), answer.Header())
		w.WriteHeader(answer.Code)
		fmt.Fprint(w, strings.ReplaceAll(answer.Body.String(), text, replacement))
	})
}
