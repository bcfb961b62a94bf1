package shed

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"math"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/staunch/staunch/internal/backoff"
	"github.com/staunch/staunch/internal/evict"
	"github.com/staunch/staunch/internal/mark"
	"github.com/staunch/staunch/observe"
	"github.com/staunch/staunch/redact"
)

// Policy says what a limiter admits. The zero Policy is fit for production.
type Policy struct {
	// Disabled switches adaptive shedding off.
	Disabled bool
	// MaxConcurrent, if set, is a fixed limit on the requests in flight, which
	// applies whether or not Disabled is set. Sheddable ones may fill 70% of it,
	// and SheddablePlus ones 85%.
	MaxConcurrent int
}

// Config describes a limiter. A staunch.Service makes its own.
type Config struct {
	Policy Policy
	// Logger is told when shedding or a feature goes on or off. Default: slog.Default().
	Logger *slog.Logger
	// Observer, if set, hears of that too.
	Observer observe.Observer
}

// Limiter admits or refuses the requests of one service. It is safe for
// concurrent use, and starts no goroutine.
type Limiter struct {
	logger   *slog.Logger
	observer observe.Observer
	epoch    time.Time
	pressure pressure

	mu       sync.Mutex
	policy   Policy
	routes   map[string]*route
	inFlight int
	refused  int64
	jam      *congestion // nil while no route has a queue
	limiting bool        // as last announced
	features map[string]*Feature
}

// New returns a limiter.
func New(config Config) (*Limiter, error) {
	l := &Limiter{
		logger:   slog.New(redact.Handler(cmp.Or(config.Logger, slog.Default()).Handler())),
		observer: config.Observer, epoch: time.Now(), routes: map[string]*route{}, features: map[string]*Feature{},
	}
	if err := l.SetPolicy(config.Policy); err != nil {
		return nil, err
	}
	return l, nil
}

// SetPolicy changes the policy, and keeps what has been measured.
func (l *Limiter) SetPolicy(policy Policy) error {
	if policy.MaxConcurrent < 0 {
		return errors.New("shed: MaxConcurrent cannot be negative")
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.policy = policy
	return nil
}

// seconds is time as the estimates use it: since the limiter's epoch, or a span.
type seconds = float64

func (l *Limiter) now() seconds { return time.Since(l.epoch).Seconds() }

// request is what admission knows about a request.
type request struct {
	ctx         context.Context
	criticality Criticality
	// timeLeft is infinite if there is no deadline.
	timeLeft seconds
}

// worthYielding is the least usual time at which a route's queue for the CPU is
// looked for. Below it, refusing a request costs about as much as serving it.
const worthYielding seconds = 200e-6

// Admit decides on a request, by its route and the deadline and criticality in
// ctx. It never waits for a place. A refusal is transient, and not applied.
func (l *Limiter) Admit(ctx context.Context, route string) (Ticket, error) {
	if l.skips(route) {
		return Ticket{}, nil
	}
	now := l.now()
	req := request{ctx: ctx, criticality: CriticalityOf(ctx), timeLeft: math.Inf(1)}
	if deadline, ok := ctx.Deadline(); ok {
		req.timeLeft = deadline.Sub(l.epoch).Seconds() - now
	}
	l.mu.Lock()
	ticket, why := l.admit(now, route, &req)
	yield := why == nil && !l.policy.Disabled && ticket.route.base >= worthYielding
	limiting := l.jam != nil && l.jam.everRefused
	changed := limiting != l.limiting
	l.limiting = limiting
	l.mu.Unlock()
	if changed {
		l.announce(ctx, limiting, route)
	}
	if why != nil {
		return Ticket{}, why.refusal()
	}
	// When the CPU is what is short, requests queue in the scheduler, before any
	// code sees them. Going to the back of that queue moves it inside the limiter.
	if yield {
		runtime.Gosched()
	}
	return ticket, nil
}

// trifling is the usual time below which following a request costs a share of it.
const trifling seconds = 20e-6

// skips reports whether a request can go unwatched. Of a trifling route one in
// sixteen is watched, and all of them as soon as one of those is still in flight.
func (l *Limiter) skips(name string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	r := l.routes[name]
	if r == nil || r.mean >= trifling || r.samples < memory || r.inFlight > 0 || l.jam != nil || l.limiting || l.policy.MaxConcurrent > 0 {
		return false
	}
	r.skipped++
	return r.skipped%16 != 0
}

func (l *Limiter) announce(ctx context.Context, limiting bool, route string) {
	stats := l.Stats()
	state, level, attrs := "off", slog.LevelInfo, []slog.Attr{slog.Int("in_flight", stats.InFlight), slog.Int64("refused", stats.Refused)}
	if limiting {
		state, level, attrs = "on", slog.LevelWarn, append(attrs, slog.String("route", route))
	}
	l.logger.LogAttrs(ctx, level, "shedding "+state, attrs...)
	if l.observer != nil {
		l.observer.Observe(ctx, observe.Event{Type: observe.Shedding, State: state})
	}
}

// reasonError is why a request is refused.
type reasonError struct {
	text string
	code mark.Code
}

var (
	errOverLimit    = &reasonError{"the service is overloaded", mark.Overloaded}
	errOverFixed    = &reasonError{"too many requests in flight", mark.Overloaded}
	errRouteStalled = &reasonError{"the route has stopped answering in time", mark.RouteStalled}
	errTooShort     = &reasonError{"the deadline is shorter than any recent request took", mark.DeadlineTooShort}
)

func (r *reasonError) Error() string { return r.text }

func (r *reasonError) refusal() error {
	m := &mark.Mark{Cause: r, Code: r.code, Effect: mark.WorkNotApplied, Uncounted: true, Rejection: true}
	if m.Deliberate = r == errTooShort; !m.Deliberate {
		// Retry-After has whole seconds; this rounds up to one, two or three.
		m.RetryAfter = backoff.Between(200*time.Millisecond, 3*time.Second)
	}
	return m
}

var fixedShares = [ranks]float64{0.7, 0.85, 1, 1}

func (l *Limiter) admit(now seconds, name string, req *request) (Ticket, *reasonError) {
	r := l.routeNamed(name)
	if why := l.refuse(now, r, req); why != nil {
		if l.refused++; why == errOverLimit || why == errOverFixed {
			l.pressure.note(now)
		}
		return Ticket{}, why
	}
	l.inFlight++
	ticket := Ticket{limiter: l, ctx: req.ctx, route: r, serial: r.begin(now, req), start: now}
	if r.queued {
		l.jam.count(now, 1)
	}
	return ticket, nil
}

func (l *Limiter) refuse(now seconds, r *route, req *request) *reasonError {
	if fixed := float64(l.policy.MaxConcurrent); fixed > 0 && float64(l.inFlight) >= fixed*fixedShares[req.criticality.rank()] {
		return errOverFixed
	}
	if l.policy.Disabled {
		return nil
	}
	if l.jam != nil && l.jam.review(now, l.inFlight) {
		l.jam = nil
	}
	switch {
	case r.tooShort(now, req):
		return errTooShort
	case r.stalled(now, req):
		return errRouteStalled
	case r.queued && !l.jam.admits(now, r, req):
		return errOverLimit
	}
	return nil
}

// maxRoutes bounds our memory when names are made from input.
const maxRoutes = 2000

func (l *Limiter) routeNamed(name string) *route {
	r := l.routes[name]
	if r == nil {
		// A route that is forgotten in use lives on in its tickets, and does no harm.
		evict.MakeRoom(l.routes, name, maxRoutes, func(a, b *route) int {
			return cmp.Or(cmp.Compare(min(a.samples, convincingRun), min(b.samples, convincingRun)), cmp.Compare(a.lastEnd, b.lastEnd))
		})
		r = new(route)
		l.routes[strings.Clone(name)] = r
	}
	return r
}

// Stats is a limiter at one moment.
type Stats struct {
	// InFlight may miss requests to a route that usually takes microseconds.
	InFlight int
	// Limit is the adaptive limit on the routes that have a queue, or 0 if none has.
	Limit int
	// Refused counts from the start.
	Refused int64
}

// Stats returns a snapshot.
func (l *Limiter) Stats() Stats {
	l.mu.Lock()
	defer l.mu.Unlock()
	stats := Stats{InFlight: l.inFlight, Refused: l.refused}
	if l.jam != nil && l.jam.review(l.now(), l.inFlight) {
		l.jam = nil
	}
	if l.jam != nil && l.jam.onset == nil && !l.policy.Disabled {
		stats.Limit = int(l.jam.capacity + max(headroom(l.jam.capacity), l.jam.slack*l.jam.rate))
	}
	return stats
}
