// Package payments is the shop's client for the payment provider. It
// translates the answers that the domain expects; any other stays the
// provider's, and never reaches the shop's caller.
package payments

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"

	"github.com/staunch/staunch"
	"github.com/staunch/staunch/boundary"
	"github.com/staunch/staunch/examples/shop/orders"
	"github.com/staunch/staunch/fault"
	"github.com/staunch/staunch/guard"
	"github.com/staunch/staunch/redact"
	"github.com/staunch/staunch/staunchhttp"
)

// Config says how to reach the provider.
type Config struct {
	URL    string
	Key    redact.Secret
	Policy guard.Policy
	// Transport, if set, carries the calls in place of the network.
	Transport http.RoundTripper
}

// Client is an [orders.Payments].
type Client struct {
	url     string
	header  http.Header
	http    *http.Client
	catalog *fault.Catalog
}

// New returns a client whose calls are guarded by svc.
func New(svc *staunch.Service, config Config) (*Client, error) {
	if err := redact.Register(config.Key.Reveal()); err != nil {
		return nil, err
	}
	payments, err := svc.Guard("payments", config.Policy)
	if err != nil {
		return nil, err
	}
	return &Client{
		url:     config.URL,
		header:  http.Header{"Authorization": {"Bearer " + config.Key.Reveal()}},
		http:    &http.Client{Transport: staunchhttp.Transport(payments, config.Transport)},
		catalog: svc.Errors(),
	}, nil
}

// Charge is a POST, so the transport repeats it only if it provably did nothing.
func (c *Client) Charge(ctx context.Context, order orders.Order, card string) error {
	boundary.Attach(ctx, slog.String("order_id", order.ID))
	_, err := staunchhttp.CallJSON[struct{}](ctx, c.http, staunchhttp.Request{
		URL:    c.url + "/charges",
		Header: c.header,
		Body:   map[string]any{"reference": order.ID, "cents": order.Cents, "card": card},
	})
	if err == nil || c.catalog.Classify(ctx, err).Effect == fault.MayHaveApplied {
		return err
	}
	return &orders.NotChargedError{Cause: translate(err, http.StatusPaymentRequired, orders.ErrDeclined)}
}

// Receipt is a GET, so the transport repeats it after any transient error.
func (c *Client) Receipt(ctx context.Context, orderID string) (orders.Receipt, error) {
	charge, err := staunchhttp.CallJSON[struct {
		ID    string
		Cents int
	}](ctx, c.http, staunchhttp.Request{URL: c.url + "/charges/" + url.PathEscape(orderID), Header: c.header})
	if err != nil {
		return orders.Receipt{}, translate(err, http.StatusNotFound, orders.ErrNoReceipt)
	}
	return orders.Receipt{ChargeID: charge.ID, Cents: charge.Cents}, nil
}

// translate gives one status of the provider a meaning, and keeps the cause for
// the log.
func translate(err error, status int, meaning error) error {
	if answer, ok := errors.AsType[*fault.AnswerError](err); ok && answer.Status == status {
		return fmt.Errorf("%w: %w", meaning, err)
	}
	return err
}
