package staunchhttp_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/staunch/staunch"
	"github.com/staunch/staunch/observe"
	"github.com/staunch/staunch/staunchhttp"
)

func serverMux() *http.ServeMux {
	mux := http.NewServeMux()
	mux.Handle("GET /orders/{id}", staunchhttp.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) error {
		if r.PathValue("id") == "7" {
			return errServerNoOrder
		}
		return nil
	}))
	mux.Handle("/files/{owner}/", http.NotFoundHandler())
	return mux
}

func TestServedMuxRefusalsAreProblems(t *testing.T) {
	for _, c := range []struct {
		method, path           string
		status                 int
		code, operation, allow string
	}{
		{"GET", "/orders/7", 404, "order_not_found", "GET /orders/{id}", ""},
		{"GET", "/nowhere", 404, "route_not_found", "(no route)", ""},
		{"PUT", "/orders/7", 405, "method_not_allowed", "(no route)", "GET, HEAD"},
	} {
		servedOverBoth(t, func(t *testing.T, s *served) {
			s.serve(serverMux(), nil)
			answer := s.send(t.Context(), c.method, c.path, nil)
			problem := s.wantProblem(answer, c.status, c.code)
			if record := s.wantRecord("DEBUG", c.code); record["operation"] != c.operation || answer.header.Get("Allow") != c.allow || problem["title"] != http.StatusText(c.status) {
				t.Errorf("got %v and %v", answer, record)
			}
		})
	}
}

func TestServedMuxStillRedirects(t *testing.T) {
	servedOver(t, "HTTP1", func(t *testing.T, s *served) {
		s.serve(serverMux(), nil)
		for from, to := range map[string]string{"/a/../nowhere": "/nowhere", "/files/ann": "/files/ann/"} {
			if answer := s.get(from); answer.status/100 != 3 || answer.header.Get("Location") != to {
				t.Errorf("%s: got %v", from, answer)
			}
		}
	})
}

func TestServedCallerCannotInventOperationNames(t *testing.T) {
	var name string
	svc := servedWith(t, false, staunch.Config{Observer: observe.Func(func(_ context.Context, e observe.Event) { name = e.Name })}).svc
	route := &staunchhttp.Options{Route: func(r *http.Request) string { return r.Header.Get("Unset") }}
	for _, c := range []struct {
		handler      http.Handler
		method, want string
	}{
		{staunchhttp.Server(svc, serverMux(), nil), "GET", "/files/{owner}/"},
		{staunchhttp.Server(svc, serverMux(), nil), "CONNECT", "CONNECT"},
		{staunchhttp.Server(svc, serverReturning(nil), nil), "INVENTED", "OTHER"},
		{staunchhttp.Server(svc, serverReturning(nil), route), "PUT", "PUT"},
		{staunchhttp.Server(svc, serverReturning(nil), &staunchhttp.Options{Route: func(*http.Request) string { return "named" }}), "PUT", "named"},
	} {
		if c.handler.ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(c.method, "/files/invented", nil)); name != c.want {
			t.Errorf("%s: the operation is %q, want %q", c.method, name, c.want)
		}
	}
}

func TestServedRouteFunctionMayPanic(t *testing.T) {
	servedOver(t, "HTTP1", func(_ *testing.T, s *served) {
		s.serve(serverReturning(nil), &staunchhttp.Options{Route: func(*http.Request) string { panic(serverDSN) }})
		s.wantProblem(s.get("/"), 500, "internal")
		s.wantRecord("ERROR", "internal")
	})
}

func TestServedLongPathIsLoggedInWholeSegments(t *testing.T) {
	servedOver(t, "HTTP1", func(t *testing.T, s *served) {
		s.handle(serverReturning(errServerNoOrder))
		s.get("/files/" + strings.Repeat("x", 2000))
		if path := s.wantRecord("DEBUG", "order_not_found")["path"]; path != "/files/…" {
			t.Errorf("path = %q", path)
		}
	})
}

func TestAHandlerSeesItsPatternAndOnlyItsOwnPathValues(t *testing.T) {
	servedOver(t, "HTTP1", func(_ *testing.T, s *served) {
		inner, outer := http.NewServeMux(), http.NewServeMux()
		for _, pattern := range []string{"GET /plain", "GET /orders/{id}", "GET /outer/7"} {
			inner.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
				_, _ = w.Write([]byte(r.Pattern + "=" + r.PathValue("id")))
			})
		}
		server := staunchhttp.Server(s.svc, inner, nil)
		outer.Handle("/outer/{id}", server)
		s.listen(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/outer/7" {
				outer.ServeHTTP(w, r)
			} else {
				server.ServeHTTP(w, r)
			}
		}))
		s.wantOK(s.get("/plain"), "GET /plain=")
		s.wantOK(s.get("/orders/7"), "GET /orders/{id}=7")
		s.wantOK(s.get("/outer/7"), "GET /outer/7=")
	})
}
