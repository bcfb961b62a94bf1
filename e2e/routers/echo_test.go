package routers_test

import (
	"errors"
	"log/slog"
	"net/http"
	"testing"

	"github.com/labstack/echo/v5"
	"github.com/labstack/echo/v5/middleware"

	"github.com/staunch/staunch"
	"github.com/staunch/staunch/staunchhttp"
)

func TestEchosOwnErrorsBecomeProblems(t *testing.T) {
	unmapped := func(*echo.Context) error { return errors.New(secret) }
	for _, tc := range []struct {
		name   string
		handle echo.HandlerFunc
		status int
		code   string
	}{
		{"sentinel", func(*echo.Context) error { return echo.ErrForbidden }, 403, "permission_denied"},
		{"HTTPError", func(*echo.Context) error { return echo.NewHTTPError(401, secret) }, 401, "unauthenticated"},
		{"a status with no entry", func(*echo.Context) error { return echo.NewHTTPError(418, secret) }, 400, "invalid_argument"},
		{"500", func(*echo.Context) error { return echo.NewHTTPError(500, secret) }, 500, "internal"},
		{"Bind", func(c *echo.Context) error { return c.Bind(new(struct{})) }, 400, "invalid_argument"},
		{"ValueBinder", func(c *echo.Context) error { return echo.QueryParamsBinder(c).MustInt("page", new(int)).BindError() }, 400, "invalid_argument"},
		{"BodyLimit", middleware.BodyLimit(1)(unmapped), 413, "request_too_large"},
		{"RequestLogger, which answers first", middleware.RequestLogger()(unmapped), 500, "internal"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			s := serve(t, func(svc *staunch.Service) http.Handler {
				router := echo.New()
				router.HTTPErrorHandler = echoErrors
				router.Logger = slog.New(slog.DiscardHandler)
				router.POST("/orders", tc.handle)
				return staunchhttp.Server(svc, router, nil)
			})
			expectProblem(t, s.send(t, "POST", "/orders", "{{"), tc.status, tc.code)
			s.expectWork(t, "POST /orders", tc.code)
		})
	}
}
