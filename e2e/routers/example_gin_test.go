package routers_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"

	"github.com/gin-gonic/gin"

	"github.com/staunch/staunch"
	"github.com/staunch/staunch/boundary"
	"github.com/staunch/staunch/staunchhttp"
)

func ginErrors(c *gin.Context) {
	c.Next()
	switch last := c.Errors.ByType(gin.ErrorTypePrivate).Last(); {
	case last == nil:
	case c.Writer.Written() && c.Writer.Status() >= 400: // the handler has answered
		boundary.Report(c.Request.Context(), last.Err)
	default:
		staunchhttp.Error(c.Writer, c.Request, last.Err)
	}
}

func protectGin(svc *staunch.Service, router *gin.Engine) http.Handler {
	router.HandleMethodNotAllowed = true
	router.NoRoute(func(c *gin.Context) { staunchhttp.Error(c.Writer, c.Request, errNoRoute) })
	router.NoMethod(func(c *gin.Context) { staunchhttp.Error(c.Writer, c.Request, errWrongMethod) })
	// gin finds a route only by serving it, so a twin serves the names.
	twin := gin.New()
	twin.RedirectTrailingSlash = false // it would change the request
	for _, route := range router.Routes() {
		twin.Handle(route.Method, route.Path, func(c *gin.Context) { c.Header("Route", route.Method+" "+route.Path) })
	}
	return staunchhttp.Server(svc, router, &staunchhttp.Options{Route: func(r *http.Request) string {
		w := httptest.NewRecorder()
		twin.ServeHTTP(w, r)
		return w.Header().Get("Route")
	}})
}

func Example_gin() {
	svc := newService(quiet, routerRules)

	router := gin.New()
	router.Use(ginErrors)
	router.GET("/orders/:id", func(c *gin.Context) {
		_ = c.Error(fmt.Errorf("load order %s: %w", c.Param("id"), errNoOrder))
	})
	handler := protectGin(svc, router) // after the last route

	show(handler, "/orders/7")
	// Output: {"type":"about:blank","title":"Not Found","status":404,"detail":"No such order.","code":"order_not_found","kind":"not_found","retryable":false,"request_id":"r-1"}
}
