// Package orders is the shop's domain. It is plain Go, with plain errors, and
// knows nothing of HTTP, logs, retries or Staunch.
package orders

import (
	"context"
	"errors"
	"fmt"
)

// Status says how far the payment of an order has got.
type Status string

// An order is unconfirmed until the outcome of its charge is known.
const (
	Unconfirmed Status = "unconfirmed"
	Paid        Status = "paid"
	Cancelled   Status = "cancelled"
)

// Order is a cart that went through checkout.
type Order struct {
	ID       string `json:"id"`
	SKU      string `json:"sku"`
	Quantity int    `json:"quantity"`
	Cents    int    `json:"cents"`
	Status   Status `json:"status"`
}

// Receipt is the payment provider's record of an order's charge.
type Receipt struct {
	ChargeID string `json:"charge_id"`
	Cents    int    `json:"cents"`
}

// Store keeps orders.
type Store interface {
	// Create stores a new order, and returns it with its ID.
	Create(ctx context.Context, order Order) (Order, error)
	SetStatus(ctx context.Context, id string, status Status) error
	// Get returns ErrNotFound if there is no such order.
	Get(ctx context.Context, id string) (Order, error)
}

// Payments takes money.
type Payments interface {
	// Charge bounds its own time. Unless its error is a *NotChargedError, the
	// card may have been charged.
	Charge(ctx context.Context, order Order, card string) error
	// Receipt returns ErrNoReceipt if the order has no charge.
	Receipt(ctx context.Context, orderID string) (Receipt, error)
}

// Shop sells its stock.
type Shop struct {
	Stock    *Stock
	Store    Store
	Payments Payments
}

// Checkout reserves the goods and charges the card. The goods go back on sale
// only if it is certain that no money was taken.
func (s *Shop) Checkout(ctx context.Context, cart Cart) (Order, error) {
	if err := cart.validate(s.Stock); err != nil {
		return Order{}, err
	}
	cents, err := s.Stock.reserve(cart.SKU, cart.Quantity)
	if err != nil {
		return Order{}, err
	}
	mayBeCharged := false
	defer func() { // deferred, so that a panic in the store loses no goods
		if !mayBeCharged {
			s.Stock.release(cart.SKU, cart.Quantity)
		}
	}()
	order, err := s.Store.Create(ctx, Order{SKU: cart.SKU, Quantity: cart.Quantity, Cents: cents, Status: Unconfirmed})
	if err != nil {
		return Order{}, fmt.Errorf("create order: %w", err)
	}

	// A customer who hangs up now must not keep us from learning the outcome.
	ctx = context.WithoutCancel(ctx)
	mayBeCharged = true
	err = s.Payments.Charge(ctx, order, cart.Card)
	if _, ok := errors.AsType[*NotChargedError](err); ok {
		mayBeCharged = false
		return Order{}, errors.Join(err, s.Store.SetStatus(ctx, order.ID, Cancelled))
	}
	if err == nil {
		err = s.Store.SetStatus(ctx, order.ID, Paid)
	}
	if err != nil {
		return Order{}, &UnconfirmedError{OrderID: order.ID, Cause: err}
	}
	order.Status = Paid
	return order, nil
}

// Order returns one order.
func (s *Shop) Order(ctx context.Context, id string) (Order, error) {
	order, err := s.Store.Get(ctx, id)
	if err != nil {
		return Order{}, fmt.Errorf("get order: %w", err)
	}
	return order, nil
}

// Receipt asks the payment provider what it charged for an order.
func (s *Shop) Receipt(ctx context.Context, id string) (Receipt, error) {
	order, err := s.Order(ctx, id)
	if err != nil {
		return Receipt{}, err
	}
	return s.Payments.Receipt(ctx, order.ID)
}
