package staunchhttp_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/staunch/staunch"
	"github.com/staunch/staunch/boundary"
	"github.com/staunch/staunch/observe"
	"github.com/staunch/staunch/staunchhttp"
)

func TestServedRequestIsNamedAfterRouting(t *testing.T) {
	var name string
	svc := servedWith(t, false, staunch.Config{Observer: observe.Func(func(_ context.Context, e observe.Event) { name = e.Name })}).svc
	under := func(pattern string, handler http.Handler) http.Handler {
		mux := http.NewServeMux()
		mux.Handle(pattern, handler)
		return http.HandlerFunc(mux.ServeHTTP)
	}
	copying := func(next http.Handler) staunchhttp.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) error {
			next.ServeHTTP(w, r.WithContext(r.Context()))
			return nil
		}
	}
	const pattern = "GET /orders/{id}"
	for _, c := range []struct {
		name, method, want string
		handler            http.Handler
		options            *staunchhttp.Options
	}{
		{name: "by HandlerFunc", want: pattern, handler: copying(under(pattern, serverReturning(nil)))},
		{name: "by a plain handler", want: pattern, handler: under(pattern, http.NotFoundHandler())},
		{name: "by a panic", want: pattern, handler: under(pattern, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic("oops") }))},
		{name: "by Error in a nested unit", want: pattern, handler: copying(under(pattern, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			_ = svc.Boundary().Do(r.Context(), "load", func(ctx context.Context) error {
				staunchhttp.Error(w, r.WithContext(ctx), errServerNoOrder)
				return nil
			})
		})))},
		{name: "by the inner router", want: pattern, handler: under("/orders/", copying(under(pattern, serverReturning(nil))))},
		{name: "not by an invented method", method: "INVENTED", want: "OTHER /orders/{id}", handler: under("/orders/{id}", serverReturning(nil))},
		{name: "not by a redirected CONNECT", method: "CONNECT", want: "CONNECT", handler: under("/orders/{id}/", serverReturning(nil))},
		{name: "not over Route", want: "own", handler: under(pattern, serverReturning(nil)),
			options: &staunchhttp.Options{Route: func(*http.Request) string { return "own" }}},
		{name: "not over Rename", want: "own", handler: under(pattern, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			boundary.Rename(r.Context(), "own")
			staunchhttp.Error(w, r, errServerNoOrder)
		}))},
	} {
		staunchhttp.Server(svc, c.handler, c.options).ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(cmp.Or(c.method, "GET"), "/orders/7", nil))
		if name != c.want {
			t.Errorf("%s: the operation is %q, want %q", c.name, name, c.want)
		}
	}
}

func TestStatusErrorIsTheBuiltInEntryOfItsStatus(t *testing.T) {
	for _, c := range []struct {
		given, status int
		code          string
	}{
		{400, 400, "invalid_argument"}, {401, 401, "unauthenticated"}, {403, 403, "permission_denied"}, {404, 404, "route_not_found"},
		{405, 405, "method_not_allowed"}, {408, 408, "request_timeout"}, {409, 409, "failed_precondition"}, {410, 404, "not_found"},
		{412, 409, "failed_precondition"}, {413, 413, "request_too_large"}, {415, 415, "unsupported_media_type"}, {422, 400, "invalid_argument"},
		{429, 429, "rate_limited"}, {499, 499, "cancelled"}, {500, 500, "internal"}, {501, 501, "unimplemented"},
		{502, 502, "dependency_failed"}, {503, 503, "unavailable"}, {504, 504, "timeout"}, {200, 500, "internal"}, {0, 500, "internal"},
	} {
		for _, cause := range []error{nil, errServerDatabase} {
			servedOver(t, "HTTP1", func(t *testing.T, s *served) {
				err := staunchhttp.StatusError(c.given, cause)
				s.handle(serverReturning(err))
				answer := s.get("/")
				s.wantProblem(answer, c.status, c.code)
				if cause != nil && !errors.Is(err, cause) || strings.Contains(answer.body, "db.internal") || answer.header.Get("Request-Applied") != "" {
					t.Errorf("%d: %v was answered with %v", c.given, err, answer)
				}
			})
		}
	}
}

func TestServedErrorAnswerOfAFrameworkIsLeftWhole(t *testing.T) {
	servedBehindMiddleware(t, staunchhttp.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) error {
		http.Error(w, "its own words", http.StatusBadRequest)
		return errServerDatabase
	}), func(s *served) {
		if answer := s.get("/"); answer.err != nil || answer.status != 400 || answer.body != "its own words\n" {
			s.t.Errorf("got %v", answer)
		}
		s.wantRecord("ERROR", "internal")
	})
}

func TestServedErrorAnswerThatMayBeIncompleteIsAborted(t *testing.T) {
	for name, handler := range map[string]staunchhttp.HandlerFunc{
		"a panic": func(w http.ResponseWriter, _ *http.Request) error {
			w.WriteHeader(http.StatusBadGateway)
			panic("oops")
		},
		"a flush": func(w http.ResponseWriter, _ *http.Request) error {
			w.WriteHeader(http.StatusBadGateway)
			fmt.Fprint(w, "half")
			return errors.Join(http.NewResponseController(w).Flush(), errServerDatabase)
		},
	} {
		t.Run(name, func(t *testing.T) {
			servedOverBoth(t, func(_ *testing.T, s *served) {
				s.handle(handler)
				s.wantAborted(s.get("/"))
				s.wantRecord("ERROR", "internal")
			})
		})
	}
}

func TestServedErrorStatusAfterASuccessHasBegunDoesNotPreventTheAbort(t *testing.T) {
	handler := staunchhttp.Server(servedWith(t, false, serverDefaults).svc, staunchhttp.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) error {
		fmt.Fprint(w, "half")
		http.Error(w, "too late", http.StatusInternalServerError)
		return errServerDatabase
	}), nil)
	defer func() {
		if got, _ := recover().(error); !errors.Is(got, http.ErrAbortHandler) {
			t.Errorf("recovered %v", got)
		}
	}()
	handler.ServeHTTP(httptest.NewRecorder(), httptest.NewRequest("GET", "/", nil))
}
