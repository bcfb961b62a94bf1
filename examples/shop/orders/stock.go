package orders

import (
	"maps"
	"sync"
)

// Product is the price of something, and how many are free to sell.
type Product struct {
	Cents     int `json:"cents"`
	Available int `json:"available"`
}

// Stock holds the products by SKU. It is safe for concurrent use.
type Stock struct {
	mu       sync.Mutex
	products map[string]Product
}

// NewStock returns a stock of the given products.
func NewStock(products map[string]Product) *Stock {
	return &Stock{products: maps.Clone(products)}
}

// Products returns a snapshot.
func (s *Stock) Products() map[string]Product {
	s.mu.Lock()
	defer s.mu.Unlock()
	return maps.Clone(s.products)
}

func (s *Stock) sells(sku string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, ok := s.products[sku]
	return ok
}

// reserve sets goods aside, and returns their total price.
func (s *Stock) reserve(sku string, quantity int) (cents int, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	product := s.products[sku]
	if product.Available < quantity {
		return 0, &OutOfStockError{SKU: sku, Available: product.Available}
	}
	product.Available -= quantity
	s.products[sku] = product
	return product.Cents * quantity, nil
}

func (s *Stock) release(sku string, quantity int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	product := s.products[sku]
	product.Available += quantity
	s.products[sku] = product
}
