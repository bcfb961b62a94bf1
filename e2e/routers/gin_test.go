package routers_test

import (
	"errors"
	"io"
	"net/http"
	"testing"

	"github.com/gin-gonic/gin"

	"github.com/staunch/staunch"
	"github.com/staunch/staunch/staunchhttp"
)

func TestGinsOwnAnswersAreLeftWhole(t *testing.T) {
	for _, tc := range []struct {
		name       string
		handle     gin.HandlerFunc
		status     int
		body, code string
	}{
		{"BindJSON", func(c *gin.Context) { _ = c.BindJSON(new(struct{})) }, 400, "", ""},
		{"AbortWithStatus", func(c *gin.Context) { c.AbortWithStatus(401) }, 401, "", ""},
		{"AbortWithError", func(c *gin.Context) { _ = c.AbortWithError(502, errors.New(secret)) }, 502, "", "internal"},
		{"Stream", func(c *gin.Context) { c.Stream(func(io.Writer) bool { c.SSEvent("tick", 1); return false }) }, 200, "event:tick\ndata:1\n\n", ""},
	} {
		t.Run(tc.name, func(t *testing.T) {
			s := serve(t, func(svc *staunch.Service) http.Handler {
				router := gin.New()
				router.Use(ginErrors)
				router.POST("/orders", tc.handle)
				return staunchhttp.Server(svc, router, nil)
			})
			resp := s.send(t, "POST", "/orders", "{")
			if body, err := io.ReadAll(resp.Body); resp.StatusCode != tc.status || string(body) != tc.body || err != nil {
				t.Errorf("got %d %q, %v", resp.StatusCode, body, err)
			}
			s.expectWork(t, "POST /orders", tc.code)
		})
	}
}
