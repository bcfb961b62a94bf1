package orders

import (
	"errors"
	"fmt"
)

// What a customer can expect to go wrong.
var (
	ErrNotFound  = errors.New("no such order")
	ErrDeclined  = errors.New("card declined")
	ErrNoReceipt = errors.New("no charge is on record")
)

// OutOfStockError says that a cart asks for more than there is.
type OutOfStockError struct {
	SKU       string
	Available int
}

func (e *OutOfStockError) Error() string {
	return fmt.Sprintf("only %d of %s left", e.Available, e.SKU)
}

// NotChargedError is how [Payments] says that a failed charge took no money.
type NotChargedError struct{ Cause error }

func (e *NotChargedError) Error() string { return "not charged: " + e.Cause.Error() }
func (e *NotChargedError) Unwrap() error { return e.Cause }

// UnconfirmedError says that an order may have been paid for, so that a second
// checkout could charge twice.
type UnconfirmedError struct {
	OrderID string
	Cause   error
}

func (e *UnconfirmedError) Error() string {
	return fmt.Sprintf("order %s is unconfirmed: %v", e.OrderID, e.Cause)
}

func (e *UnconfirmedError) Unwrap() error { return e.Cause }
