package staunchhttp

import (
	"cmp"
	"net/http"
	"strings"

	"github.com/staunch/staunch/boundary"
	"github.com/staunch/staunch/internal/mark"
	"github.com/staunch/staunch/internal/protect"
)

// route names r and finds its handler. direct says that this is the one behind a
// ServeMux, which leaves it to us to set Request.Pattern.
func (s *server) route(r *http.Request) (name string, next http.Handler, direct bool) {
	if s.Route != nil {
		name, next = s.customRoute(r)
		return name, next, false
	}
	mux, ok := s.next.(*http.ServeMux)
	if !ok {
		return cmp.Or(r.Pattern, knownMethod(r.Method)), s.next, false
	}
	handler, pattern := mux.Handler(r)
	// For a CONNECT that it redirects, the mux names the caller's own path.
	if r.Method == http.MethodConnect && pattern == r.URL.Path+"/" {
		return r.Method, mux, false
	}
	if pattern == "" {
		return "(no route)", unrouted(handler), false
	}
	// Routing again is needed only to set path values or to replace an outer mux's.
	if r.Pattern == "" && r.RequestURI != "*" && !strings.Contains(pattern, "{") {
		return pattern, handler, true
	}
	return pattern, mux, false
}

// customRoute runs before the boundary, so it hands a panic to the handler.
func (s *server) customRoute(r *http.Request) (route string, next http.Handler) {
	protect.Call(func() error { route, next = s.Route(r), s.next; return nil }, func(err error) {
		if err != nil {
			next = HandlerFunc(func(http.ResponseWriter, *http.Request) error { return err })
		}
	})
	return cmp.Or(route, knownMethod(r.Method)), next
}

// adoptPattern names a request that came with no route after the pattern that a
// router has since matched. Of nested routers' patterns, the longest says most.
func (in *inbound) adoptPattern(r *http.Request) {
	adopted := in.adopted.Load()
	// A CONNECT's pattern may be the caller's own path.
	if adopted == nil || r.Pattern == "" || r.Method == http.MethodConnect {
		return
	}
	name := r.Pattern
	if !strings.Contains(name, " ") {
		name = knownMethod(r.Method) + " " + name
	}
	// A name that the program gave with boundary.Rename stays.
	if len(name) > len(*adopted) && boundary.Operation(in.work) == *adopted {
		in.adopted.Store(new(name))
		boundary.Rename(in.work, name)
	}
}

// knownMethod keeps callers from inventing operation names.
func knownMethod(method string) string {
	switch method {
	case http.MethodGet, http.MethodHead, http.MethodPost, http.MethodPut, http.MethodPatch,
		http.MethodDelete, http.MethodOptions, http.MethodConnect, http.MethodTrace:
		return method
	}
	return "OTHER"
}

// unrouted turns a ServeMux's own plain 404 and 405 into problems.
func unrouted(refuse http.Handler) HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) error {
		probe := statusProbe{header: http.Header{}}
		refuse.ServeHTTP(&probe, r)
		switch probe.status {
		case http.StatusNotFound:
			return mark.RouteNotFound
		case http.StatusMethodNotAllowed:
			w.Header()["Allow"] = probe.header["Allow"]
			return mark.MethodNotAllowed
		default: // a redirect to a cleaner path
			refuse.ServeHTTP(w, r)
			return nil
		}
	}
}

type statusProbe struct {
	header http.Header
	status int
}

func (p *statusProbe) Header() http.Header            { return p.header }
func (p *statusProbe) WriteHeader(status int)         { p.status = status }
func (p *statusProbe) Write(body []byte) (int, error) { return len(body), nil }
