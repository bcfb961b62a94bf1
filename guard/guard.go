package guard

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/staunch/staunch/fault"
	"github.com/staunch/staunch/internal/summary"
	"github.com/staunch/staunch/observe"
	"github.com/staunch/staunch/redact"
)

// Config describes a guard. A staunch.Service fills it in for you.
type Config struct {
	// Name names the dependency in errors, logs and events. Required.
	Name   string
	Policy Policy
	// Errors classifies. Default: the built-in errors alone.
	Errors *fault.Catalog
	// Logger is told when a breaker opens or closes. Default: slog.Default().
	Logger *slog.Logger
	// Observer, if set, hears of every call, attempt and change of state.
	Observer observe.Observer
}

// Guard protects the calls to one dependency. It is safe for concurrent use,
// and starts no goroutine but for hedged calls.
type Guard struct {
	name     string
	catalog  *fault.Catalog
	logger   *slog.Logger
	observer observe.Observer
	// Times are kept as offsets from epoch, which are cheaper to read and compare.
	epoch time.Time

	setting   sync.Mutex
	policy    atomic.Pointer[Policy]
	tripped   atomic.Pointer[stopError] // set while every host is refused by hand
	full      atomic.Pointer[stopError]
	throttled atomic.Pointer[stopError]

	budget    budget
	bulkhead  bulkhead
	unnamed   breaker // for calls that name no host
	hosts     hosts
	bucket    bucket
	fallbacks atomic.Int64
	absorbed  summary.Counter // the rejections among them
}

// New returns a guard, or every problem with its configuration.
func New(config Config) (*Guard, error) {
	if config.Logger == nil {
		config.Logger = slog.Default()
	}
	g := &Guard{
		name: config.Name, catalog: config.Errors, observer: config.Observer, epoch: time.Now(),
		logger: slog.New(redact.Handler(config.Logger.Handler())),
	}
	g.unnamed.guard, g.absorbed.Report = g, g.reportAbsorbed
	err := g.SetPolicy(config.Policy)
	if config.Name == "" {
		err = errors.Join(errors.New("guard: Name is required"), err)
	}
	if err != nil {
		return nil, err
	}
	return g, nil
}

// Name returns the dependency's name.
func (g *Guard) Name() string { return g.name }

// Policy returns the policy in force, with its defaults filled in.
func (g *Guard) Policy() Policy {
	p := *g.policy.Load()
	p.MaxAttemptsByKind = maps.Clone(p.MaxAttemptsByKind)
	p.IdempotentMethods = slices.Clone(p.IdempotentMethods)
	return p
}

// Hedges reports whether the policy has a [Hedge], without the cost of a copy.
func (g *Guard) Hedges() bool { return g.policy.Load().Hedge.Enabled }

// SetPolicy changes the policy for the calls that start from now on, and for
// the breakers, the rate limit and the bulkhead at once. States, counts and slots
// in use are kept. A policy with problems changes nothing.
func (g *Guard) SetPolicy(policy Policy) error {
	p, err := policy.resolve()
	if err != nil {
		return fmt.Errorf("guard %q: %w", g.name, err)
	}
	size := int64(p.Bulkhead.MaxConcurrent)
	if size == Unlimited {
		size = math.MaxInt64
	}
	g.setting.Lock()
	g.full.Store(g.rejection(p, ErrBulkheadFull, 0))
	g.throttled.Store(g.rejection(p, ErrThrottled, time.Second))
	g.policy.Store(p)
	g.bulkhead.resize(size)
	g.bucket.set(g.now(), p.RateLimit)
	g.setting.Unlock()
	if p.Breaker.Disabled {
		for b := range g.breakers {
			b.disable()
		}
	}
	return nil
}

// Trip opens the breakers of the given hosts by hand, or with no hosts, refuses
// every call. They stay open until a [Guard.Reset] of the same hosts, or of all.
func (g *Guard) Trip(hosts ...string) {
	p := g.policy.Load()
	if len(hosts) == 0 {
		g.tripped.Store(g.rejection(p, ErrBreakerOpen, 0))
		g.unnamed.force(p)
	}
	for _, host := range hosts {
		g.breakerOf(host).force(p)
	}
}

// Reset closes the breakers of the given hosts, or with no hosts, of all.
func (g *Guard) Reset(hosts ...string) {
	if len(hosts) == 0 {
		g.tripped.Store(nil)
		for b := range g.breakers {
			b.reset()
		}
	}
	for _, host := range hosts {
		g.breakerOf(host).reset()
	}
}

// Stats is a guard at one moment.
type Stats struct {
	// State is open if any breaker is, else half-open if any is.
	State State
	// Hosts has each host's breaker; "" is that of calls that name no host.
	Hosts map[string]HostStats
	// InFlight and Waiting count the attempts in and before the bulkhead.
	InFlight, Waiting int
	// RetriesLeft is what the budget would allow now.
	RetriesLeft int
	// Fallbacks counts the failures that were absorbed, from the start.
	Fallbacks int64
}

// HostStats is one breaker, and the attempts in its window. Past 10,000 a
// second, Calls is an estimate.
type HostStats struct {
	State                 State
	Calls, Failures, Slow int
}

// Stats returns a snapshot.
func (g *Guard) Stats() Stats {
	p, now := g.policy.Load(), g.now()
	stats := Stats{
		Hosts:    map[string]HostStats{},
		InFlight: int(g.bulkhead.inUse()), Waiting: int(g.bulkhead.waiting.Load()),
		Fallbacks:   g.fallbacks.Load(),
		RetriesLeft: p.Budget.left(g.budget.peek(now, budgetSpan, 0)),
	}
	for b := range g.breakers {
		state, recent := b.phase().state(), b.outcomes.peek(now, p.Breaker.Window, p.Breaker.MinCalls)
		if g.tripped.Load() != nil {
			state = BreakerOpen
		}
		stats.Hosts[b.host] = HostStats{State: state, Calls: int(recent.calls), Failures: int(recent.bad), Slow: int(recent.slow)}
		if state != BreakerClosed && stats.State != BreakerOpen {
			stats.State = state
		}
	}
	return stats
}

func (g *Guard) now() time.Duration { return time.Since(g.epoch) }

func (g *Guard) announce(host string, state State) {
	ctx := context.Background()
	level := [...]slog.Level{BreakerClosed: slog.LevelInfo, BreakerOpen: slog.LevelWarn, BreakerHalfOpen: slog.LevelDebug}[state]
	g.logger.LogAttrs(ctx, level, "breaker "+state.String(), slog.String("dependency", g.name), slog.String("host", host))
	if g.observer != nil {
		g.observer.Observe(ctx, observe.Event{Type: observe.Breaker, Name: g.name, Host: host, State: state.String()})
	}
}
