// Package recommendations is the shop's client for the recommender, which it can
// do without: the calls rank lowest, are cut short, and have a fallback.
package recommendations

import (
	"context"
	"net/http"
	"time"

	"github.com/staunch/staunch"
	"github.com/staunch/staunch/guard"
	"github.com/staunch/staunch/shed"
	"github.com/staunch/staunch/staunchhttp"
)

// Config says how to reach the recommender.
type Config struct {
	URL string
	// Transport, if set, carries the calls in place of the network.
	Transport http.RoundTripper
}

// Item is one suggestion.
type Item struct {
	SKU    string `json:"sku"`
	Reason string `json:"reason"`
}

// Client asks for suggestions.
type Client struct {
	url      string
	http     *http.Client
	feature  *shed.Feature
	fallback *guard.Fallback[[]Item]
}

// New returns a client whose calls are guarded by svc.
func New(svc *staunch.Service, config Config) (*Client, error) {
	feature, err := svc.Limiter().Feature("recommendations", shed.Sheddable)
	if err != nil {
		return nil, err
	}
	// A stand-in now is worth more than a second attempt.
	recommender, err := svc.Guard("recommendations", guard.Policy{Timeout: 250 * time.Millisecond, MaxAttempts: 1})
	if err != nil {
		return nil, err
	}
	fallback, err := guard.NewFallback(recommender, guard.FallbackConfig[[]Item]{
		MaxAge:  time.Minute,
		Default: &[]Item{{SKU: "mug", Reason: "Our best seller."}},
	})
	if err != nil {
		return nil, err
	}
	client := &http.Client{Transport: staunchhttp.Transport(recommender, config.Transport)}
	return &Client{url: config.URL, http: client, feature: feature, fallback: fallback}, nil
}

// Suggest returns suggestions, and where they came from. They are the same for
// everyone; personal ones would need the customer as the fallback's key.
func (c *Client) Suggest(ctx context.Context) (guard.Result[[]Item], error) {
	return c.fallback.Do(ctx, "everyone", func(ctx context.Context) ([]Item, error) {
		ctx, err := c.feature.Enter(ctx)
		if err != nil {
			return nil, err
		}
		return staunchhttp.CallJSON[[]Item](ctx, c.http, staunchhttp.Request{URL: c.url + "/suggestions"})
	})
}
