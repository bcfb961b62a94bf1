package routers_test

import (
	"errors"
	"fmt"

	"github.com/labstack/echo/v5"

	"github.com/staunch/staunch/staunchhttp"
)

// echoError is any of echo's own. StatusCode alone would match a dependency's too.
type echoError interface {
	error
	StatusCode() int
	Wrap(error) error
}

func echoErrors(c *echo.Context, err error) {
	if own, ok := errors.AsType[echoError](err); ok {
		err = staunchhttp.StatusError(own.StatusCode(), err)
	}
	staunchhttp.Error(c.Response(), c.Request(), err)
}

func Example_echo() {
	svc := newService(quiet)

	router := echo.New()
	router.HTTPErrorHandler = echoErrors
	router.GET("/orders/:id", func(c *echo.Context) error {
		return fmt.Errorf("load order %s: %w", c.Param("id"), errNoOrder)
	})
	handler := staunchhttp.Server(svc, router, nil)

	show(handler, "/orders/7")
	// Output: {"type":"about:blank","title":"Not Found","status":404,"detail":"No such order.","code":"order_not_found","kind":"not_found","retryable":false,"request_id":"r-1"}
}
