package routers_test

import (
	"fmt"

	"github.com/gin-gonic/gin"

	"github.com/staunch/staunch/boundary"
	"github.com/staunch/staunch/staunchhttp"
)

func ginErrors(c *gin.Context) {
	if c.FullPath() != "" {
		boundary.Rename(c.Request.Context(), c.Request.Method+" "+c.FullPath())
	}
	c.Next()
	if last := c.Errors.ByType(gin.ErrorTypePrivate).Last(); last != nil {
		staunchhttp.Error(c.Writer, c.Request, last.Err)
	} else if c.FullPath() == "" && !c.Writer.Written() && c.Writer.Status() >= 400 { // gin's own 404 or 405
		staunchhttp.Error(c.Writer, c.Request, staunchhttp.StatusError(c.Writer.Status(), nil))
	}
}

func Example_gin() {
	svc := newService(quiet)

	router := gin.New()
	router.HandleMethodNotAllowed = true
	router.Use(ginErrors)
	router.GET("/orders/:id", func(c *gin.Context) {
		_ = c.Error(fmt.Errorf("load order %s: %w", c.Param("id"), errNoOrder))
	})
	handler := staunchhttp.Server(svc, router, nil)

	show(handler, "/orders/7")
	// Output: {"type":"about:blank","title":"Not Found","status":404,"detail":"No such order.","code":"order_not_found","kind":"not_found","retryable":false,"request_id":"r-1"}
}
