package fault_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log"

	"github.com/staunch/staunch/fault"
)

var ErrNoOrder, ErrNoCustomer = errors.New("no such order"), errors.New("no such customer")

type FundsError struct{ Available string }

func (e *FundsError) Error() string { return "only " + e.Available + " in the account" }

func ExampleNewCatalog() {
	ctx := context.Background()
	catalog, err := fault.NewCatalog(fault.Config{Rules: []fault.Rule{
		fault.Is(ErrNoOrder, fault.Entry{Code: "order_not_found", Kind: fault.NotFound, Message: "No such order."}),
		fault.As(fault.Entry{Code: "insufficient_funds", Kind: fault.FailedPrecondition, Message: "Not enough funds."},
			func(e *FundsError) fault.Detail {
				return fault.Detail{Data: map[string]string{"available": e.Available}}
			}),
	}})
	if err != nil {
		log.Fatal(err)
	}

	v := catalog.Classify(ctx, fmt.Errorf("debit account 7: %w", &FundsError{Available: "3.50"}))
	fmt.Println(v.Class, v.Status, v.Code, v.Data)
	// Output: outcome 409 insufficient_funds map[available:3.50]
}

func ExampleFields() {
	var fields fault.Fields
	fields.Add("email", "required", "is missing")
	fields.Add("items[2].quantity", "too_small", "must be at least 1")
	err := fields.Err() // nil if nothing was added

	fmt.Println(err)
	// Output: invalid fields: email (is missing), items[2].quantity (must be at least 1)
}

func ExampleTranslate() {
	err := sql.ErrNoRows

	if errors.Is(err, sql.ErrNoRows) {
		err = fault.Translate(err, ErrNoOrder)
	}
	fmt.Println(err)
	// Output: no such order: sql: no rows in result set
}

func ExampleAnswerError() {
	var err error = &fault.AnswerError{Status: 404, Kind: fault.NotFound}

	if answer, ok := errors.AsType[*fault.AnswerError](err); ok && answer.Kind == fault.NotFound {
		err = fault.Translate(err, ErrNoCustomer)
	}
	fmt.Println(err)
	// Output: no such customer: answered 404
}
