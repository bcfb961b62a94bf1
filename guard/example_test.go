package guard_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"log/slog"
	"strings"
	"time"

	"github.com/staunch/staunch/fault"
	"github.com/staunch/staunch/guard"
)

func Example() {
	ctx := context.Background()
	errReset := fault.Transient(errors.New("connection reset"))
	charge := func(context.Context) (string, error) { return "", errReset }
	balance := charge

	payments, err := guard.New(guard.Config{Name: "payments", Policy: guard.Policy{AttemptTimeout: 2 * time.Second}})
	if err != nil {
		log.Fatal(err)
	}

	_, err = guard.CallIdempotent(ctx, payments, balance)
	fmt.Println(err)
	_, err = guard.Call(ctx, payments, charge)
	fmt.Println(err)
	fmt.Println(errors.Is(err, guard.ErrNotRepeatable), errors.Is(err, errReset))
	// Output:
	// payments (3 attempts): no attempts left: connection reset
	// payments: not safe to repeat: connection reset
	// true true
}

func ExampleGuard_Trip() {
	payments, err := guard.New(guard.Config{Name: "payments", Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		log.Fatal(err)
	}

	payments.Trip("eu.pay.example")
	fmt.Println(payments.Stats().Hosts["eu.pay.example"].State)
	payments.Reset()
	fmt.Println(payments.Stats().State)
	// Output:
	// open
	// closed
}

// download is a body that reports to its attempt.
type download struct {
	source  io.Reader
	attempt *guard.Attempt
}

func (d download) Read(p []byte) (int, error) {
	d.attempt.Wait()
	n, err := d.source.Read(p)
	switch {
	case err == nil:
		d.attempt.Progress()
	case errors.Is(err, io.EOF):
		d.attempt.Close()
	default:
		err = d.attempt.Fail(err)
	}
	return n, err
}

func ExampleOpen() {
	ctx := context.Background()
	fetch := func(ctx context.Context) (io.Reader, error) { return strings.NewReader("report"), ctx.Err() }
	files, err := guard.New(guard.Config{Name: "files"})
	if err != nil {
		log.Fatal(err)
	}

	exchange := guard.Exchange{Host: "files.example", Idempotent: true}
	body, err := guard.Open(ctx, files, exchange, func(a *guard.Attempt) (io.Reader, error) {
		source, err := fetch(a)
		if err != nil {
			return nil, err
		}
		a.Hold()
		return download{source, a}, nil
	})
	if err != nil {
		log.Fatal(err)
	}

	fmt.Println(files.Stats().InFlight)
	content, err := io.ReadAll(body)
	fmt.Println(string(content), err, files.Stats().InFlight)
	// Output:
	// 1
	// report <nil> 0
}
