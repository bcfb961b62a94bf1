package staunchhttp_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"

	"github.com/staunch/staunch"
	"github.com/staunch/staunch/chaos"
	"github.com/staunch/staunch/fault"
	"github.com/staunch/staunch/guard"
	"github.com/staunch/staunch/staunchhttp"
)

func ExampleTransport() {
	script := chaos.NewScript(chaos.Status(503), chaos.Status(503))
	provider := httptest.NewServer(chaos.Handler(script, http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})))
	defer provider.Close()
	svc, err := staunch.New(staunch.Config{Name: "shop"})
	if err != nil {
		log.Panic(err)
	}

	payments, err := svc.Guard("payments", guard.Policy{})
	if err != nil {
		log.Panic(err)
	}
	client := &http.Client{Transport: staunchhttp.Transport(payments, nil)}

	resp, err := client.Get(provider.URL + "/rates")
	if err != nil {
		log.Panic(err)
	}
	defer resp.Body.Close()
	fmt.Println(staunchhttp.Check(resp), "after", script.Calls(), "attempts")
	// Output: <nil> after 3 attempts
}

func ExampleCallJSON() {
	provider := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/problem+json")
		w.WriteHeader(http.StatusPaymentRequired)
		fmt.Fprint(w, `{"code": "card_declined"}`)
	}))
	defer provider.Close()
	payments, err := guard.New(guard.Config{Name: "payments", Policy: guard.Policy{HonoursKeys: true}})
	if err != nil {
		log.Panic(err)
	}
	ctx, client := context.Background(), &http.Client{Transport: staunchhttp.Transport(payments, nil)}
	errDeclined := errors.New("the card was declined")
	type Charge struct{ ID string }

	charge, err := staunchhttp.CallJSON[Charge](ctx, client, staunchhttp.Request{
		URL:    provider.URL + "/charges",
		Header: http.Header{"Idempotency-Key": {"order-17"}},
		Body:   map[string]int{"cents": 1250},
	})
	if answer, ok := errors.AsType[*fault.AnswerError](err); ok && answer.Code == "card_declined" {
		err = fmt.Errorf("%w: %w", errDeclined, err)
	}

	fmt.Println(charge.ID == "", errors.Is(err, errDeclined))
	// Output: true true
}
