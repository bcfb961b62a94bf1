package staunchhttp

import (
	"context"
	"net/http"
	"path"
	"regexp"
	"strings"

	"github.com/staunch/staunch/fault"
	"github.com/staunch/staunch/internal/scope"
)

// isProbe is the default of [Options.Exempt].
func isProbe(r *http.Request) bool {
	if r.Method != http.MethodGet && r.Method != http.MethodHead {
		return false
	}
	dir, name := path.Split(strings.TrimSuffix(r.URL.Path, "/"))
	switch name {
	case "healthz", "readyz", "livez", "healthcheck":
		return true
	case "health", "ready", "readiness", "live", "liveness", "metrics":
		// Further down, these may be the application's own: /streams/7/live.
		return probeFolder.MatchString(dir)
	}
	return false
}

var probeFolder = regexp.MustCompile(`^/(api/)?(v\d+/)?(-/|health/)?$`)

func (s *server) criticality(r *http.Request, outer *inbound) int8 {
	var own int8
	if s.Criticality != nil {
		own = int8(s.Criticality(r))
	} else if outer != nil {
		own = outer.request.Criticality
	}
	return scope.AcceptCriticality(own, first(r.Header, headerCriticality), func() bool { return s.Trusted != nil && s.Trusted(r) })
}

// admit runs inside the boundary, which catches a panic in the options' functions.
func (in *inbound) admit(ctx context.Context, route string, outer *inbound) (err error) {
	s, r := in.server, in.original
	in.request.Criticality = s.criticality(r, outer)
	if s.limiter == nil || outer != nil && outer.server.limiter == s.limiter || s.Exempt(r) {
		return nil
	}
	if route == knownMethod(r.Method) {
		route += " " + pathFamily(r.URL.Path)
	}
	in.ticket, err = s.limiter.Admit(ctx, route)
	return err
}

// pathFamily stands in for a route that has no name, so that one slow part of a
// service is still told from the rest: the path up to its first word, past any
// "api" and version.
func pathFamily(path string) string {
	const longest = 64
	end := 0
	for segment := range strings.SplitSeq(strings.TrimPrefix(path, "/"), "/") {
		version := len(segment) > 1 && segment[0] == 'v' && segment[1] >= '0' && segment[1] <= '9'
		if end+1+len(segment) > min(len(path), longest) || !version && strings.ContainsAny(segment, "0123456789") {
			break
		}
		if end += 1 + len(segment); !version && segment != "api" {
			break
		}
	}
	return path[:end]
}

// release gives the request's place in the limiter back.
func (in *inbound) release() {
	class := fault.Success
	switch status := in.writer.status.Load(); {
	case status >= http.StatusInternalServerError, in.aborted.Load():
		class = fault.Failure
	case status == statusClientClosed:
		class = fault.Cancelled
	case status >= http.StatusBadRequest:
		class = fault.Outcome
	}
	in.ticket.Done(class)
}
