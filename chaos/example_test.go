package chaos_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"syscall"

	"github.com/staunch/staunch/chaos"
)

// A blind retry after a lost response charges the card twice.
func ExampleFunc() {
	charges := 0
	script := chaos.NewScript(chaos.LoseResponse())
	charge := chaos.Func(script, func(context.Context) (string, error) {
		charges++
		return "receipt", nil
	})

	_, err := charge(context.Background())
	fmt.Println("reset:", errors.Is(err, syscall.ECONNRESET))
	receipt, err := charge(context.Background())
	fmt.Println(receipt, err, "charges:", charges)
	// Output:
	// reset: true
	// receipt <nil> charges: 2
}

func ExampleTransport() {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer server.Close()

	script := chaos.NewScript(chaos.Status(503).WithHeader("Retry-After", "1").Times(2))
	client := &http.Client{Transport: chaos.Transport(script, nil)}
	for range 3 {
		resp, err := client.Get(server.URL)
		if err != nil {
			panic(err)
		}
		resp.Body.Close()
		fmt.Println(resp.StatusCode, resp.Header["Retry-After"])
	}
	// Output:
	// 503 [1]
	// 503 [1]
	// 200 []
}

func ExampleHandler() {
	var charges atomic.Int32
	pay := http.HandlerFunc(func(http.ResponseWriter, *http.Request) { charges.Add(1) })
	server := httptest.NewServer(chaos.Handler(chaos.NewScript(chaos.LoseResponse()), pay))
	defer server.Close()

	_, err := server.Client().Post(server.URL, "", nil)
	fmt.Println("failed:", err != nil, "charges:", charges.Load())
	// Output: failed: true charges: 1
}

func ExampleScript_Set() {
	script := chaos.NewScript(chaos.Error(errors.New("down")).Forever())
	ping := chaos.Func(script, func(context.Context) (bool, error) { return true, nil })

	fmt.Println(ping(context.Background()))
	script.Set() // the outage ends
	fmt.Println(ping(context.Background()))
	fmt.Println("calls:", script.Calls())
	// Output:
	// false down
	// true <nil>
	// calls: 2
}
