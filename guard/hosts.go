package guard

import (
	"cmp"
	"slices"
	"sync"
	"sync/atomic"
)

// hosts holds a breaker for each host, up to a limit.
type hosts struct {
	byName sync.Map
	// newest spares the usual guard, which has one host, the look-up.
	newest atomic.Pointer[breaker]

	mu    sync.Mutex // for adding and evicting
	count int
}

func (g *Guard) breakerOf(host string) *breaker {
	if host == "" {
		return &g.unnamed
	}
	h := &g.hosts
	if b := h.newest.Load(); b != nil && b.host == host {
		return b
	}
	if found, ok := h.byName.Load(host); ok {
		return found.(*breaker)
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if found, ok := h.byName.Load(host); ok {
		return found.(*breaker)
	}
	if limit := g.policy.Load().MaxHosts; h.count >= limit {
		// Freeing a tenth at a time spreads the cost of the sort.
		h.evict(h.count - limit + 1 + limit/10)
	}
	b := &breaker{guard: g, host: host}
	h.byName.Store(host, b)
	h.newest.Store(b)
	h.count++
	return b
}

// evict forgets n hosts: closed before open before forced open, and the longest
// idle first.
func (h *hosts) evict(n int) {
	type candidate struct {
		host       string
		worth      int32
		lastActive int64
	}
	candidates := make([]candidate, 0, h.count)
	for b := range h.all {
		worth := count(b.phase().state() != BreakerClosed) + count(b.forced())
		candidates = append(candidates, candidate{b.host, worth, b.outcomes.bucketEnd.Load()})
	}
	slices.SortFunc(candidates, func(a, b candidate) int {
		return cmp.Or(cmp.Compare(a.worth, b.worth), cmp.Compare(a.lastActive, b.lastActive))
	})
	for _, c := range candidates[:n] {
		h.byName.Delete(c.host)
	}
	h.count -= n
}

func (h *hosts) all(yield func(*breaker) bool) {
	h.byName.Range(func(_, b any) bool { return yield(b.(*breaker)) })
}

// breakers yields every breaker of the guard.
func (g *Guard) breakers(yield func(*breaker) bool) {
	if yield(&g.unnamed) {
		g.hosts.all(yield)
	}
}
