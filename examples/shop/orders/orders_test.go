package orders_test

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/staunch/staunch/chaos"
	"github.com/staunch/staunch/examples/shop/database"
	"github.com/staunch/staunch/examples/shop/orders"
)

type charging func(context.Context) error

func (c charging) Charge(ctx context.Context, _ orders.Order, _ string) error { return c(ctx) }

func (charging) Receipt(context.Context, string) (orders.Receipt, error) {
	return orders.Receipt{}, orders.ErrNoReceipt
}

var oneMug = orders.Cart{SKU: "mug", Quantity: 1, Card: "visa"}

func newShop(charge charging, faults ...chaos.Fault) *orders.Shop {
	db := new(database.DB)
	db.Faults.Set(faults...)
	return &orders.Shop{Stock: orders.NewStock(map[string]orders.Product{"mug": {Cents: 100, Available: 5}}), Store: db, Payments: charge}
}

func TestGoodsGoBackOnSaleOnlyIfNoMoneyWasTaken(t *testing.T) {
	broke := errors.New("broke")
	declined := &orders.NotChargedError{Cause: orders.ErrDeclined}
	secondQueryFails := []chaos.Fault{chaos.Pass(), chaos.Error(broke)}
	for _, test := range []struct {
		name        string
		charge      error
		store       []chaos.Fault
		want        error
		unconfirmed bool
		left        int
		status      orders.Status
	}{
		{name: "paid", left: 4, status: orders.Paid},
		{name: "declined", charge: declined, want: orders.ErrDeclined, left: 5, status: orders.Cancelled},
		{name: "unknown", charge: broke, want: broke, unconfirmed: true, left: 4, status: orders.Unconfirmed},
		{name: "not stored", store: []chaos.Fault{chaos.Error(broke)}, want: broke, left: 5},
		{name: "paid, not recorded", store: secondQueryFails, want: broke, unconfirmed: true, left: 4, status: orders.Unconfirmed},
		{name: "declined, not recorded", charge: declined, store: secondQueryFails, want: broke, left: 5, status: orders.Unconfirmed},
	} {
		t.Run(test.name, func(t *testing.T) {
			shop := newShop(func(context.Context) error { return test.charge }, test.store...)
			_, err := shop.Checkout(t.Context(), oneMug)
			if _, unconfirmed := errors.AsType[*orders.UnconfirmedError](err); !errors.Is(err, test.want) || unconfirmed != test.unconfirmed {
				t.Errorf("got %v", err)
			}
			order, _ := shop.Order(t.Context(), "1")
			if left := shop.Stock.Products()["mug"].Available; left != test.left || order.Status != test.status {
				t.Errorf("%d left and status %q, want %d and %q", left, order.Status, test.left, test.status)
			}
		})
	}
}

func TestAChargeOutlivesACustomerWhoHangsUp(t *testing.T) {
	ctx, hangUp := context.WithCancel(t.Context())
	shop := newShop(func(ctx context.Context) error {
		hangUp()
		return ctx.Err()
	})
	if order, err := shop.Checkout(ctx, oneMug); err != nil || order.Status != orders.Paid {
		t.Errorf("got %+v, %v", order, err)
	}
}

func TestConcurrentCheckoutsNeverOversell(t *testing.T) {
	shop := newShop(func(context.Context) error { return nil })
	var refused atomic.Int32
	var customers sync.WaitGroup
	for range 20 {
		customers.Go(func() {
			_, err := shop.Checkout(t.Context(), oneMug)
			if _, ok := errors.AsType[*orders.OutOfStockError](err); ok {
				refused.Add(1)
			}
		})
	}
	customers.Wait()
	if refused.Load() != 15 {
		t.Errorf("%d of 20 were refused, with 5 in stock", refused.Load())
	}
}
