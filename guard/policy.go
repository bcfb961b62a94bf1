package guard

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/staunch/staunch/fault"
	"github.com/staunch/staunch/internal/rate"
)

// Unlimited lifts a limit, in the fields that say so. Zero never does: it
// selects the default.
const Unlimited = -1

// Policy says how a dependency is called. The zero Policy is fit for
// production.
type Policy struct {
	// Timeout bounds a call with all its attempts and waits. The caller's own
	// deadline applies too. Default: 30 seconds, or three AttemptTimeouts if
	// that is longer. May be Unlimited.
	Timeout time.Duration
	// AttemptTimeout bounds one attempt, its response body included. For a
	// stream it is the time to start. Default: 10 seconds, or all of a Timeout
	// that is no longer than that. May be Unlimited.
	AttemptTimeout time.Duration
	// IdleTimeout ends a stream that makes no progress. Default: 5 minutes.
	// May be Unlimited.
	IdleTimeout time.Duration

	// MaxAttempts counts the first one. Default: 3. May be Unlimited.
	MaxAttempts int
	// MaxAttemptsByKind stops a call sooner, once this many of its attempts
	// have ended with an error of that kind.
	MaxAttemptsByKind map[fault.Kind]int
	// HonoursKeys declares that the dependency recognises an idempotency key,
	// so that a write which carries one is safe to repeat.
	HonoursKeys bool
	// IdempotentMethods lists the gRPC methods that are safe to repeat although
	// their proto file does not say so: "/shop.Stock/Get", or "/shop.Stock/*".
	IdempotentMethods []string
	// MaxReplayBytes bounds the copy of a request body that is kept for a
	// retry. A larger body is sent once, whole. Default: 1 MiB.
	MaxReplayBytes int
	// MaxHosts bounds how many hosts have a breaker. Past it, healthy idle ones
	// are forgotten first. Default: 10,000.
	MaxHosts int

	// NoThrottle sends every call even while the dependency sheds most of them.
	NoThrottle bool

	Hedge     Hedge
	RateLimit RateLimit
	Backoff   Backoff
	Budget    Budget
	Breaker   Breaker
	Bulkhead  Bulkhead
}

// Budget bounds the retries of all calls together, so that they cannot multiply
// the load on a dependency that is failing.
type Budget struct {
	// Ratio is the retries allowed for each call of the last 10 seconds.
	// Default: 0.1. May be Unlimited.
	Ratio float64
	// Floor is the retries allowed in 10 seconds however few the calls.
	// Default: 10.
	Floor int
}

// Breaker stops calls to a host while most of them fail.
type Breaker struct {
	// Disabled keeps the breaker from opening by itself.
	Disabled bool
	// Window is how far back attempts count. If it holds fewer than MinCalls,
	// it reaches up to six times as far, so that a quiet dependency is judged
	// too. Default: 10 seconds.
	Window time.Duration
	// MinCalls is the fewest attempts to judge by. Default: 20.
	MinCalls int
	// FailureRatio is the share of failures that opens it. Default: 0.5.
	FailureRatio float64
	// SlowAfter, if set, makes an attempt that takes this long count as slow.
	// It is off by default, since slow answers are usually better than none.
	SlowAfter time.Duration
	// SlowRatio is the share of slow attempts that opens it. Default: 0.5.
	SlowRatio float64
	// Cooldown is the wait before the first probe. It doubles after each
	// failed one, up to MaxCooldown. Defaults: 1 and 10 seconds.
	Cooldown, MaxCooldown time.Duration
	// Probes is how many calls may try a host at once after the cooldown, and
	// how many must succeed. Default: 3.
	Probes int
}

// Bulkhead bounds the attempts in flight, so that a slow dependency cannot take
// all of a service's goroutines and sockets.
type Bulkhead struct {
	// MaxConcurrent also bounds how many may wait. Default: 1,024. May be
	// Unlimited.
	MaxConcurrent int
	// MaxWait is the longest wait for a free slot. Default: 50 milliseconds,
	// or half of Timeout if that is shorter.
	MaxWait time.Duration
}

// forever stands in for Unlimited: beyond any real value, yet safe to add to.
const forever = 100 * 365 * 24 * time.Hour

// resolve checks p, and returns it with every default filled in.
func (p Policy) resolve() (*Policy, error) {
	problems := p.checkRanges()

	if p.AttemptTimeout == 0 && p.Timeout > 0 && p.Timeout <= 10*time.Second {
		// To share out a short Timeout would cut off writes that cannot be repeated.
		p.AttemptTimeout = Unlimited
	}
	p.AttemptTimeout = cmp.Or(p.AttemptTimeout, 10*time.Second)
	p.Timeout = cmp.Or(p.Timeout, max(30*time.Second, 3*min(p.AttemptTimeout, forever/3)))
	p.IdleTimeout = cmp.Or(p.IdleTimeout, 5*time.Minute)
	p.MaxAttempts = cmp.Or(p.MaxAttempts, 3)
	p.MaxAttemptsByKind = maps.Clone(p.MaxAttemptsByKind)
	p.IdempotentMethods = slices.Clone(p.IdempotentMethods)
	p.MaxReplayBytes = cmp.Or(p.MaxReplayBytes, 1<<20)
	p.MaxHosts = cmp.Or(p.MaxHosts, 10_000)
	p.Backoff = p.Backoff.withDefaults()
	p.Budget = Budget{Ratio: cmp.Or(p.Budget.Ratio, 0.1), Floor: cmp.Or(p.Budget.Floor, 10)}
	p.Bulkhead = Bulkhead{
		MaxConcurrent: cmp.Or(p.Bulkhead.MaxConcurrent, 1024),
		MaxWait:       cmp.Or(p.Bulkhead.MaxWait, min(50*time.Millisecond, orForever(p.Timeout)/2)),
	}
	p.Hedge.Share, p.Hedge.MinDelay = cmp.Or(p.Hedge.Share, 0.045), cmp.Or(p.Hedge.MinDelay, time.Millisecond)
	p.RateLimit.MaxWait = min(cmp.Or(p.RateLimit.MaxWait, time.Second), forever)
	b := &p.Breaker
	b.Window = cmp.Or(b.Window, 10*time.Second)
	b.MinCalls = cmp.Or(b.MinCalls, 20)
	b.FailureRatio = cmp.Or(b.FailureRatio, 0.5)
	b.SlowRatio = cmp.Or(b.SlowRatio, 0.5)
	b.Cooldown = cmp.Or(b.Cooldown, min(time.Second, cmp.Or(b.MaxCooldown, forever)))
	b.MaxCooldown = cmp.Or(b.MaxCooldown, max(10*time.Second, b.Cooldown))
	b.Probes = cmp.Or(b.Probes, 3)

	if problems = append(problems, p.checkShape()...); len(problems) > 0 {
		return nil, errors.Join(problems...)
	}
	return &p, nil
}

func (p *Policy) checkRanges() (problems []error) {
	require := func(ok bool, field, rule string) {
		if !ok {
			problems = append(problems, fmt.Errorf("%s must be %s", field, rule))
		}
	}
	const limit, positive, share = "positive or Unlimited", "positive", "between 0 and 1"
	require(p.Timeout >= Unlimited, "Timeout", limit)
	require(p.AttemptTimeout >= Unlimited, "AttemptTimeout", limit)
	require(p.IdleTimeout >= Unlimited, "IdleTimeout", limit)
	require(p.MaxAttempts >= Unlimited, "MaxAttempts", limit)
	for kind, attempts := range p.MaxAttemptsByKind {
		require(attempts > 0 && kind >= fault.Canceled && kind <= fault.Unauthenticated, fmt.Sprintf("MaxAttemptsByKind[%s]", kind), "positive, for a known kind")
	}
	for _, method := range p.IdempotentMethods {
		require(methodPattern.MatchString(method), fmt.Sprintf("%q in IdempotentMethods", method), `like "/package.Service/Method" or "/package.Service/*"`)
	}
	require(p.MaxReplayBytes >= 0, "MaxReplayBytes", positive)
	require(p.MaxHosts >= 0, "MaxHosts", positive)
	require(p.Hedge.Share >= 0 && p.Hedge.Share <= 0.5, "Hedge.Share", "between 0 and 0.5")
	require(p.Hedge.MinDelay >= 0, "Hedge.MinDelay", positive)
	require(!p.Hedge.Enabled || p.MaxAttempts != 1, "MaxAttempts", "more than 1 for a Hedge")
	require(p.RateLimit.PerSecond == 0 || rate.Valid(p.RateLimit.PerSecond), "RateLimit.PerSecond", "positive, and at most a billion")
	require(p.RateLimit.Burst >= 0, "RateLimit.Burst", positive)
	require(p.RateLimit.Burst == 0 || p.RateLimit.PerSecond != 0, "RateLimit.PerSecond", "set for a Burst")
	require(p.RateLimit.MaxWait >= 0, "RateLimit.MaxWait", positive)
	require(p.Backoff.Base >= 0, "Backoff.Base", positive)
	require(p.Backoff.Max >= 0, "Backoff.Max", positive)
	require(p.Backoff.Jitter <= NoJitter, "Backoff.Jitter", "one of the named strategies")
	require(p.Budget.Ratio >= 0 || p.Budget.Ratio == Unlimited, "Budget.Ratio", limit)
	require(p.Budget.Floor >= 0, "Budget.Floor", positive)
	require(p.Breaker.Window == 0 || p.Breaker.Window >= time.Millisecond, "Breaker.Window", "at least a millisecond")
	require(p.Breaker.MinCalls >= 0, "Breaker.MinCalls", positive)
	require(p.Breaker.FailureRatio >= 0 && p.Breaker.FailureRatio <= 1, "Breaker.FailureRatio", share)
	require(p.Breaker.SlowAfter >= 0, "Breaker.SlowAfter", positive)
	require(p.Breaker.SlowRatio >= 0 && p.Breaker.SlowRatio <= 1, "Breaker.SlowRatio", share)
	require(p.Breaker.Cooldown >= 0, "Breaker.Cooldown", positive)
	require(p.Breaker.MaxCooldown >= 0, "Breaker.MaxCooldown", positive)
	require(p.Breaker.Probes >= 0, "Breaker.Probes", positive)
	require(p.Bulkhead.MaxConcurrent >= Unlimited, "Bulkhead.MaxConcurrent", limit)
	require(p.Bulkhead.MaxWait >= 0, "Bulkhead.MaxWait", positive)
	return problems
}

// checkShape finds settings that switch each other off.
func (p *Policy) checkShape() (problems []error) {
	flag := func(wrong bool, format string, a, b time.Duration) {
		if wrong && a > 0 && b > 0 {
			problems = append(problems, fmt.Errorf(format, a, b))
		}
	}
	flag(p.AttemptTimeout >= p.Timeout && p.MaxAttempts != 1,
		"AttemptTimeout (%v) leaves no time in Timeout (%v) to retry; shorten it, or set MaxAttempts to 1", p.AttemptTimeout, p.Timeout)
	attempt := min(orForever(p.AttemptTimeout), orForever(p.Timeout))
	flag(p.Breaker.SlowAfter >= attempt, "Breaker.SlowAfter (%v) is never reached, since attempts time out after %v", p.Breaker.SlowAfter, attempt)
	flag(p.Bulkhead.MaxWait >= p.Timeout, "Bulkhead.MaxWait (%v) leaves no time in Timeout (%v) for the call", p.Bulkhead.MaxWait, p.Timeout)
	flag(p.Backoff.Base > p.Backoff.Max, "Backoff.Base (%v) exceeds Backoff.Max (%v)", p.Backoff.Base, p.Backoff.Max)
	flag(p.Breaker.Cooldown > p.Breaker.MaxCooldown, "Breaker.Cooldown (%v) exceeds Breaker.MaxCooldown (%v)", p.Breaker.Cooldown, p.Breaker.MaxCooldown)
	return problems
}

var methodPattern = regexp.MustCompile(`^/[\w.]+/(\w+|\*)$`)

func (p *Policy) declaresIdempotent(method string) bool {
	return slices.ContainsFunc(p.IdempotentMethods, func(pattern string) bool {
		service, all := strings.CutSuffix(pattern, "*")
		return method == pattern || all && strings.HasPrefix(method, service)
	})
}

func orForever(limit time.Duration) time.Duration {
	if limit == Unlimited {
		return forever
	}
	return min(limit, forever)
}
