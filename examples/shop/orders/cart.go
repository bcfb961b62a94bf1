package orders

import (
	"fmt"
	"strings"
)

const maxQuantity = 100

// Cart is what a customer asks to buy.
type Cart struct {
	SKU      string `json:"sku"`
	Quantity int    `json:"quantity"`
	// Card is the payment provider's token for a card, never its number.
	Card string `json:"card"`
}

// Problem is what is wrong with one field of a cart.
type Problem struct{ Field, Code, Message string }

// InvalidCartError lists every problem with a cart.
type InvalidCartError struct{ Problems []Problem }

func (e *InvalidCartError) Error() string {
	fields := make([]string, len(e.Problems))
	for i, problem := range e.Problems {
		fields[i] = problem.Field
	}
	return "invalid " + strings.Join(fields, ", ")
}

func (c Cart) validate(stock *Stock) error {
	var problems []Problem
	if !stock.sells(c.SKU) {
		problems = append(problems, Problem{"sku", "unknown", "Must name a product that we sell."})
	}
	if c.Quantity < 1 || c.Quantity > maxQuantity {
		problems = append(problems, Problem{"quantity", "out_of_range", fmt.Sprintf("Must be from 1 to %d.", maxQuantity)})
	}
	if c.Card == "" {
		problems = append(problems, Problem{"card", "required", "Is required."})
	}
	if problems != nil {
		return &InvalidCartError{problems}
	}
	return nil
}
