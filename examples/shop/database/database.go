// Package database stands in for the shop's database. It keeps orders in
// memory, and fails on cue.
package database

import (
	"context"
	"strconv"
	"sync"

	"github.com/staunch/staunch/chaos"
	"github.com/staunch/staunch/examples/shop/orders"
)

// DB is an [orders.Store]. The zero DB is empty and healthy.
type DB struct {
	// Faults strike the next queries.
	Faults chaos.Script

	mu     sync.Mutex
	orders map[string]orders.Order
}

// Create numbers orders from 1.
func (db *DB) Create(ctx context.Context, order orders.Order) (orders.Order, error) {
	return db.query(ctx, func() (orders.Order, error) {
		if db.orders == nil {
			db.orders = map[string]orders.Order{}
		}
		order.ID = strconv.Itoa(len(db.orders) + 1)
		db.orders[order.ID] = order
		return order, nil
	})
}

// SetStatus changes the status of an order.
func (db *DB) SetStatus(ctx context.Context, id string, status orders.Status) error {
	_, err := db.query(ctx, func() (orders.Order, error) {
		order, err := db.find(id)
		if err == nil {
			order.Status = status
			db.orders[id] = order
		}
		return order, err
	})
	return err
}

// Get returns an order.
func (db *DB) Get(ctx context.Context, id string) (orders.Order, error) {
	return db.query(ctx, func() (orders.Order, error) { return db.find(id) })
}

func (db *DB) find(id string) (orders.Order, error) {
	order, ok := db.orders[id]
	if !ok {
		return order, orders.ErrNotFound
	}
	return order, nil
}

func (db *DB) query(ctx context.Context, run func() (orders.Order, error)) (orders.Order, error) {
	return chaos.Func(&db.Faults, func(ctx context.Context) (orders.Order, error) {
		if err := ctx.Err(); err != nil {
			return orders.Order{}, err
		}
		db.mu.Lock()
		defer db.mu.Unlock()
		return run()
	})(ctx)
}
