package routers_test

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/labstack/echo/v5"

	"github.com/staunch/staunch"
	"github.com/staunch/staunch/boundary"
	"github.com/staunch/staunch/fault"
	"github.com/staunch/staunch/staunchhttp"
)

var echoRules = []fault.Rule{
	fault.Is(echo.ErrBadRequest, fault.Entry{Code: "invalid_argument", Kind: fault.InvalidArgument}),
	fault.Is(echo.ErrUnauthorized, fault.Entry{Code: "unauthenticated", Kind: fault.Unauthenticated}),
	fault.Is(echo.ErrForbidden, fault.Entry{Code: "permission_denied", Kind: fault.PermissionDenied}),
	fault.Is(echo.ErrNotFound, fault.Entry{Code: "route_not_found", Kind: fault.NotFound}),
	fault.Is(echo.ErrMethodNotAllowed, fault.Entry{Code: "method_not_allowed", Kind: fault.Unimplemented, Status: 405}),
	fault.Is(echo.ErrStatusRequestEntityTooLarge, fault.Entry{Code: "request_too_large", Kind: fault.InvalidArgument, Status: 413}),
	fault.Is(echo.ErrUnsupportedMediaType, fault.Entry{Code: "unsupported_media_type", Kind: fault.InvalidArgument, Status: 415}),
	fault.Is(echo.ErrTooManyRequests, fault.Entry{Code: "resource_exhausted", Kind: fault.ResourceExhausted}),
	fault.As[*echo.BindingError](fault.Entry{Code: "invalid_parameter", Kind: fault.InvalidArgument}, nil),
}

var echoStatuses = map[int]error{
	400: echo.ErrBadRequest, 401: echo.ErrUnauthorized, 403: echo.ErrForbidden, 404: echo.ErrNotFound,
	413: echo.ErrStatusRequestEntityTooLarge, 415: echo.ErrUnsupportedMediaType, 429: echo.ErrTooManyRequests,
}

func protectEcho(svc *staunch.Service, router *echo.Echo) http.Handler {
	router.HTTPErrorHandler = func(c *echo.Context, err error) {
		// Not echo.StatusCode, which would pass on a dependency's status too.
		if e, ok := errors.AsType[*echo.HTTPError](err); ok && echoStatuses[e.Code] != nil {
			err = fmt.Errorf("%w: %w", echoStatuses[e.Code], err)
		}
		if w, _ := echo.UnwrapResponse(c.Response()); w != nil && w.Committed && w.Status >= 400 { // answered already
			boundary.Report(c.Request().Context(), err)
			return
		}
		staunchhttp.Error(c.Response(), c.Request(), err)
	}
	return staunchhttp.Server(svc, router, &staunchhttp.Options{Route: func(r *http.Request) string {
		c := router.NewContext(r, nil)
		router.Router().Route(c)
		if route := c.RouteInfo(); route.Method == r.Method {
			return route.Method + " " + route.Path
		}
		return ""
	}})
}

func Example_echo() {
	svc := newService(quiet, echoRules)

	router := echo.New()
	router.GET("/orders/:id", func(c *echo.Context) error {
		return fmt.Errorf("load order %s: %w", c.Param("id"), errNoOrder)
	})
	handler := protectEcho(svc, router)

	show(handler, "/orders/7")
	// Output: {"type":"about:blank","title":"Not Found","status":404,"detail":"No such order.","code":"order_not_found","kind":"not_found","retryable":false,"request_id":"r-1"}
}
