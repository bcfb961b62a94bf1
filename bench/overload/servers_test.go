package overload

import (
	"log/slog"
	"net/http"

	"github.com/failsafe-go/failsafe-go/adaptivelimiter"
	"github.com/failsafe-go/failsafe-go/failsafehttp"
	"github.com/platinummonkey/go-concurrency-limits/core"
	"github.com/platinummonkey/go-concurrency-limits/limit"
	"github.com/platinummonkey/go-concurrency-limits/limiter"
	"github.com/platinummonkey/go-concurrency-limits/strategy"

	"github.com/staunch/staunch"
	"github.com/staunch/staunch/staunchhttp"
)

// server is one way to protect a handler.
type server struct {
	name    string
	protect func(next http.Handler, workers int) http.Handler
}

var servers = []*server{staunchServer, noLimiter, failsafeLimiter, gradient2, staticLimit}

const serverSettings = "Staunch is on its defaults. So are failsafe-go's adaptive limiter and go-concurrency-limits' Gradient2, " +
	"except that their highest limit is raised from 200 to 2,000, so that it never holds them back. " +
	"The static limit is twice the number of workers at the start."

const highestLimit = 2000

func quietService() *staunch.Service {
	return must(staunch.New(staunch.Config{Name: "bench", Errors: catalog, Logger: slog.New(slog.DiscardHandler)}))
}

var staunchServer = &server{"Staunch", func(next http.Handler, _ int) http.Handler {
	return staunchhttp.Server(quietService(), next, nil)
}}

var noLimiter = &server{"No limiter", func(next http.Handler, _ int) http.Handler { return next }}

var failsafeLimiter = &server{"failsafe-go", func(next http.Handler, _ int) http.Handler {
	return failsafehttp.NewHandler(next, adaptivelimiter.NewBuilder[*http.Response]().WithLimits(1, highestLimit, 20).Build())
}}

var gradient2 = &server{"Gradient2", func(next http.Handler, _ int) http.Handler {
	// The library's defaults, which its constructors have no way to change singly.
	logger, metrics := limit.NoopLimitLogger{}, core.EmptyMetricRegistryInstance
	gradient := must(limit.NewGradient2Limit("bench", 20, highestLimit, 20, func(int) int { return 4 }, 0.2, 600, logger, metrics))
	gate := must(limiter.NewDefaultLimiter(gradient, 1e9, 1e9, 1e5, 100, strategy.NewSimpleStrategy(20), logger, metrics))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		listener, admitted := gate.Acquire(r.Context())
		if !admitted {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		defer listener.OnSuccess() // OnDropped would hide a late answer's latency from it
		next.ServeHTTP(w, r)
	})
}}

var staticLimit = &server{"Static limit", func(next http.Handler, workers int) http.Handler {
	places := make(chan struct{}, 2*workers)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		select {
		case places <- struct{}{}:
			next.ServeHTTP(w, r)
			<-places
		default:
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	})
}}

// around protects a pool, as the one route of a service.
func (s *server) around(p *pool) http.Handler {
	p.unwatched = s == noLimiter
	mux := http.NewServeMux()
	mux.Handle("GET /work", p)
	return s.protect(mux, p.shapeAt(0).workers)
}

func namesOf(servers []*server) (names []string) {
	for _, s := range servers {
		names = append(names, s.name)
	}
	return names
}
