package contract_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"

	"github.com/staunch/staunch/boundary"
	"github.com/staunch/staunch/contract"
)

var ErrNoFunds, ErrNotFound = errors.New("not enough funds"), errors.New("not found")

type Account struct{ balance int }

func (a *Account) Withdraw(amount int) (err error) {
	contract.Require(amount > 0, "the amount is positive")
	defer contract.Old(&a.balance).Ensure(&err, func(old, now int) bool { return now == old-amount }, "the balance falls by the amount")
	if amount > a.balance {
		return ErrNoFunds
	}
	a.balance -= amount
	contract.Invariant(a.balance >= 0, "the balance is not negative")
	return nil
}

func Example() {
	account := &Account{balance: 10}
	fmt.Println(account.Withdraw(7), account.Withdraw(7))
	// Output: <nil> not enough funds
}

type QuotaError struct{ Cause error }

func (*QuotaError) Error() string   { return "over quota" }
func (e *QuotaError) Unwrap() error { return e.Cause }

type Store interface {
	Get(key string) (string, error)
	Put(key, value string) error
}

var storeErrors = contract.Errors[Store]{
	"Get": {ErrNotFound},
	"Put": {contract.Type[*QuotaError]()},
}

type fileStore struct{}

func (fileStore) Get(string) (string, error) { return "", fs.ErrNotExist }
func (fileStore) Put(string, string) error   { return nil }

func ExampleErrors_Verify() {
	err := storeErrors.Verify(fileStore{},
		contract.Case[Store]{Method: "Put", Call: func(s Store) error { return s.Put("a", "1") }},
		contract.Case[Store]{Method: "Get", Want: ErrNotFound, Call: func(s Store) error { _, err := s.Get("b"); return err }},
	)
	fmt.Println(err)
	// Output: contract_test.Store.Get returned an error that it does not declare: file does not exist
}

func ExampleCorrupt() {
	b := boundary.New(boundary.Config{Logger: slog.New(slog.DiscardHandler), OnCorrupt: func(error) { fmt.Println("stopping") }})
	debits, credits := 10, 9
	audit := func(context.Context) error {
		if debits != credits {
			contract.Corrupt("the ledger does not balance")
		}
		return nil
	}
	_ = b.Do(context.Background(), "audit", audit)
	fmt.Println(b.Do(context.Background(), "audit", audit))
	// Output:
	// stopping
	// refused, since shared state is corrupt
}
