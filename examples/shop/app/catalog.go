package app

import (
	"net/http"
	"strconv"

	"github.com/staunch/staunch/examples/shop/orders"
	"github.com/staunch/staunch/examples/shop/session"
	"github.com/staunch/staunch/fault"
)

// errorPages is where each problem's type leads.
const errorPages = "/errors/"

// Catalog returns the shop's errors, for every transport and language.
func Catalog() (*fault.Catalog, error) {
	return fault.NewCatalog(fault.Config{Rules: rules, Translations: translations, TypeBase: errorPages})
}

// rules is all that a caller may learn of the domain's errors, over any
// transport. An error that is not here is answered neutrally.
var rules = []fault.Rule{
	fault.Is(session.ErrSignedOut, fault.Entry{Code: "unauthenticated", Kind: fault.Unauthenticated}),
	fault.Is(session.ErrExpired, fault.Entry{Code: "session_expired", Kind: fault.Unauthenticated, Message: "Your session has expired. Sign in again."}),
	fault.Is(session.ErrMayNotBuy, fault.Entry{Code: "customers_only", Kind: fault.PermissionDenied, Message: "Only customers may place orders."}),
	fault.Is(session.ErrRepeated, fault.Entry{Code: "outcome_unknown", Kind: fault.Unavailable, Status: http.StatusBadGateway, Permanent: true}),
	fault.Is(orders.ErrNotFound, fault.Entry{Code: "order_not_found", Kind: fault.NotFound, Message: "No such order."}),
	fault.Is(orders.ErrNoReceipt, fault.Entry{Code: "receipt_not_found", Kind: fault.NotFound, Message: "No charge is on record for this order."}),
	fault.Is(orders.ErrDeclined, fault.Entry{
		Code: "card_declined", Kind: fault.FailedPrecondition, Status: http.StatusPaymentRequired,
		Message: "The card was declined.",
	}),
	fault.As(fault.Entry{Code: "out_of_stock", Kind: fault.FailedPrecondition, Message: "There is not enough stock of {sku}: {available} left."},
		func(e *orders.OutOfStockError) fault.Detail {
			return fault.Detail{Data: map[string]string{"sku": e.SKU, "available": strconv.Itoa(e.Available)}}
		}),
	fault.As(fault.Entry{Code: "invalid_cart", Kind: fault.InvalidArgument, Message: "The cart is not valid."},
		func(e *orders.InvalidCartError) (detail fault.Detail) {
			for _, problem := range e.Problems {
				detail.Fields.Add(problem.Field, problem.Code, problem.Message)
			}
			return detail
		}),
	// Permanent, though its cause is transient: a second checkout could charge twice.
	fault.As(fault.Entry{
		Code: "payment_unconfirmed", Kind: fault.Unavailable, Status: http.StatusBadGateway, Permanent: true,
		Message: "The payment may have gone through. Check the order's receipt before you pay again.",
	}, func(e *orders.UnconfirmedError) fault.Detail {
		return fault.Detail{Data: map[string]string{"order_id": e.OrderID}}
	}),
}
