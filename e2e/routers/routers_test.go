package routers_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/gin-gonic/gin"
	"github.com/go-chi/chi/v5"
	"github.com/labstack/echo/v5"

	"github.com/staunch/staunch"
	"github.com/staunch/staunch/fault"
	"github.com/staunch/staunch/staunchhttp"
)

// work is given the router's own writer.
type work func(http.ResponseWriter) error

// router serves work at GET /v1/orders/7, in a group.
type router struct {
	name, route string
	build       func(*staunch.Service, work) http.Handler
}

var routers = []router{
	{"chi", "GET /v1/orders/{id}", func(svc *staunch.Service, do work) http.Handler {
		router := chi.NewRouter()
		router.Route("/v1", func(group chi.Router) {
			group.Method("GET", "/orders/{id}", staunchhttp.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) error { return do(w) }))
		})
		return protectChi(svc, router)
	}},
	{"gin", "GET /v1/orders/:id", func(svc *staunch.Service, do work) http.Handler {
		router := gin.New()
		router.HandleMethodNotAllowed = true
		router.Use(ginErrors)
		router.Group("/v1").GET("/orders/:id", func(c *gin.Context) {
			if err := do(c.Writer); err != nil {
				_ = c.Error(err)
			}
		})
		return staunchhttp.Server(svc, router, nil)
	}},
	{"echo", "GET /v1/orders/:id", func(svc *staunch.Service, do work) http.Handler {
		router := echo.New()
		router.HTTPErrorHandler = echoErrors
		router.Group("/v1").GET("/orders/:id", func(c *echo.Context) error { return do(c.Response()) })
		return staunchhttp.Server(svc, router, nil)
	}},
}

const order = "/v1/orders/7"

func (r router) serve(t *testing.T, do work) *site {
	return serve(t, func(svc *staunch.Service) http.Handler { return r.build(svc, do) })
}

func underEach(t *testing.T, name string, test func(*testing.T, router)) {
	for _, r := range routers {
		t.Run(r.name+"/"+name, func(t *testing.T) { test(t, r) })
	}
}

func returning(err error) work { return func(http.ResponseWriter) error { return err } }

func panicking(http.ResponseWriter) error { panic(secret) }

func flush(w http.ResponseWriter, text string) error {
	_, err := io.WriteString(w, text)
	return errors.Join(err, http.NewResponseController(w).Flush())
}

// sdkError is a dependency's answer, in a shape that echo takes for its own.
type sdkError struct{}

func (sdkError) Error() string   { return secret }
func (sdkError) StatusCode() int { return http.StatusUnauthorized }

func TestErrorsAndPanicsBecomeProblemsUnderTheRoutesName(t *testing.T) {
	for _, tc := range []struct {
		name          string
		do            work
		status        int
		code, applied string
	}{
		{"outcome", returning(fmt.Errorf("%s: %w", secret, errNoOrder)), 404, "order_not_found", ""},
		{"unmapped", returning(errors.New(secret)), 500, "internal", ""},
		{"a dependency's status", returning(sdkError{}), 500, "internal", ""},
		{"refusal", returning(fault.NotApplied(fault.Transient(errors.New(secret)))), 503, "unavailable", "no"},
		{"panic", panicking, 500, "internal", ""},
	} {
		underEach(t, tc.name, func(t *testing.T, r router) {
			s := r.serve(t, tc.do)
			resp := s.send(t, "GET", order, "")
			expectProblem(t, resp, tc.status, tc.code)
			if got := resp.Header.Get("Request-Applied"); got != tc.applied {
				t.Errorf("Request-Applied is %q, want %q", got, tc.applied)
			}
			s.expectWork(t, r.route, tc.code)
		})
	}
}

func TestTheRoutersRefusalsBecomeProblemsAndInventNoNames(t *testing.T) {
	for _, tc := range []struct {
		method, path    string
		status          int
		code, operation string
		matched         map[string]string // the pattern that a router got as far as
	}{
		{"GET", "/nowhere", 404, "route_not_found", "GET", nil},
		{"GET", "/v1/nowhere", 404, "route_not_found", "GET", map[string]string{"chi": " /v1/*"}},
		{"DELETE", order, 405, "method_not_allowed", "DELETE", map[string]string{"chi": " /v1/*", "echo": " /v1/orders/:id"}},
		{"BREW", order, 405, "method_not_allowed", "OTHER", map[string]string{"echo": " /v1/orders/:id"}},
	} {
		underEach(t, tc.method+" "+tc.path, func(t *testing.T, r router) {
			s := r.serve(t, panicking)
			resp := s.send(t, tc.method, tc.path, "")
			expectProblem(t, resp, tc.status, tc.code)
			if allow := strings.Join(resp.Header["Allow"], ","); strings.Contains(allow, "GET") != (tc.status == 405) {
				t.Errorf("Allow is %q", allow)
			}
			s.expectWork(t, tc.operation+tc.matched[r.name], tc.code)
		})
	}
}

func TestALateErrorOrPanicAbortsTheResponse(t *testing.T) {
	for name, then := range map[string]work{"error": returning(errors.New(secret)), "panic": panicking} {
		underEach(t, name, func(t *testing.T, r router) {
			s := r.serve(t, func(w http.ResponseWriter) error { return errors.Join(flush(w, "half"), then(w)) })
			if body, err := io.ReadAll(s.send(t, "GET", order, "").Body); string(body) != "half" || !errors.Is(err, io.ErrUnexpectedEOF) {
				t.Errorf("read %q, %v", body, err)
			}
			s.expectWork(t, r.route, "internal")
		})
	}
}

func TestAStreamArrivesAsItIsWritten(t *testing.T) {
	underEach(t, "flush", func(t *testing.T, r router) {
		arrived := make(chan struct{})
		s := r.serve(t, func(w http.ResponseWriter) error {
			err := flush(w, "one")
			select {
			case <-arrived:
			case <-t.Context().Done():
			}
			return errors.Join(err, flush(w, "two"))
		})
		body, first := s.send(t, "GET", order, "").Body, make([]byte, len("one"))
		_, err := io.ReadFull(body, first)
		check(t, err)
		close(arrived)
		if rest, err := io.ReadAll(body); string(first)+string(rest) != "onetwo" || err != nil {
			t.Errorf("read %q, then %q, %v", first, rest, err)
		}
		s.expectWork(t, r.route, "")
	})
}
