package overload

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/staunch/staunch/shed"
)

// site is a service with several routes, and callers of one kind.
type site struct {
	*world
	mux     *http.ServeMux
	handler http.Handler
	// telling says that callers send their deadline and hang up at it.
	telling      bool
	warm, length time.Duration
	measured     tally
}

// harmCase sends traffic to a site, counting in its tally.
type harmCase struct {
	name    string
	workers int
	traffic func(s *site, workers int)
}

func (c harmCase) simulation(protection *server, telling bool) func(*testing.T) *tally {
	return func(t *testing.T) *tally {
		s := &site{world: newWorld(t, 0), mux: http.NewServeMux(), telling: telling, warm: sized(3*time.Second, warmUp), length: sized(6*time.Second, runLength)}
		s.handler = protection.protect(s.mux, c.workers)
		c.traffic(s, c.workers)
		s.busy.Wait()
		return &s.measured
	}
}

// route serves a path, and returns a function that requests it.
func (s *site) route(path string, deadline time.Duration, handler http.Handler) (call func() (status int)) {
	s.mux.Handle("GET "+path, handler)
	r := newRequest("http://service.test"+path, s.told(deadline))
	return func() int { return serve(s.handler, r, s.told(deadline)) }
}

// told is the deadline as far as the server can know.
func (s *site) told(deadline time.Duration) time.Duration {
	if s.telling {
		return deadline
	}
	return 0
}

func (s *site) pool(workers int, service time.Duration) *pool {
	return &pool{world: s.world, shapeAt: shape{workers: workers, service: service}.always, sigma: 0.3}
}

// admitted counts a request as good unless it was refused.
func (s *site) admitted(call func() int) { s.measured.count(call() == http.StatusOK) }

// inTime counts a request as good if it succeeded within the usual deadline.
func (s *site) inTime(at time.Duration, call func() int) {
	if good := call() == http.StatusOK && s.now()-at < usualDeadline; at >= s.warm {
		s.measured.count(good)
	}
}

func mixedRoutes(s *site, workers int) {
	quick, slow := s.route("/quick", usualDeadline, s.pool(workers/10, ms)), s.route("/slow", 10*time.Second, s.pool(workers*9/10, 2*time.Second))
	s.offer(s.warm+s.length, steady(500), func(time.Duration) {
		if s.happens(0.2) {
			s.admitted(slow)
		} else {
			s.admitted(quick)
		}
	})
}

func pollsAndStreams(s *site, workers int) {
	work := s.route("/work", usualDeadline, s.pool(workers, 20*ms))
	poll := s.route("/poll", 35*time.Second, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		wait(r.Context(), min(s.lognormal(20*time.Second, 1.5), 30*time.Second)) // for an event, or the poll's end
	}))
	stream := s.route("/events", 0, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		for range 12 {
			fmt.Fprint(w, "data: tick\n\n")
			check(http.NewResponseController(w).Flush())
			wait(r.Context(), 5*time.Second)
		}
	}))
	s.offer(s.warm+s.length, steady(400), func(time.Duration) {
		switch {
		case s.happens(0.1):
			s.admitted(poll)
		case s.happens(0.05):
			s.admitted(stream)
		default:
			s.admitted(work)
		}
	})
}

func burstAfterIdling(s *site, workers int) {
	work := s.route("/work", usualDeadline, s.pool(workers, 20*ms))
	s.offer(s.warm, steady(100), func(time.Duration) { s.admitted(work) })
	time.Sleep(time.Minute)
	for range 1000 {
		s.spawn(func() { s.admitted(work) })
	}
}

func tenfoldStep(s *site, workers int) {
	work := s.route("/work", usualDeadline, s.pool(workers, 20*ms))
	s.offer(s.warm, steady(100), func(time.Duration) { s.admitted(work) })
	s.offer(s.warm+s.length, steady(1000), func(time.Duration) { s.admitted(work) })
}

// hungRoute counts the healthy routes alone.
func hungRoute(s *site, workers int) {
	shared := s.pool(workers, 20*ms)
	orders, stock := s.route("/orders", usualDeadline, shared), s.route("/stock", usualDeadline, shared)
	hung := s.route("/reviews", usualDeadline, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if s.now() < s.warm {
			shared.ServeHTTP(w, r)
			return
		}
		wait(r.Context(), time.Hour)
		w.WriteHeader(http.StatusGatewayTimeout)
	}))
	s.offer(s.warm+s.length, steady(600), func(at time.Duration) {
		switch {
		case s.happens(1.0 / 3):
			hung()
		case s.happens(0.5):
			s.inTime(at, orders)
		default:
			s.inTime(at, stock)
		}
	})
}

// criticalAmong counts the critical requests alone.
func criticalAmong(rest shed.Criticality) func(*site, int) {
	return func(s *site, workers int) {
		size := shape{workers: workers, service: 20 * ms}
		critical := s.route("/work", usualDeadline, s.pool(workers, size.service))
		deadline := s.told(usualDeadline)
		lesser := newRequest(workURL, deadline)
		lesser.Header.Set("Request-Criticality", rest.String())
		request := func(at time.Duration) {
			if s.happens(0.2) {
				s.inTime(at, critical)
			} else {
				serve(s.handler, lesser, deadline)
			}
		}
		s.offer(s.warm, steady(size.loaded(0.5).rate), request)
		s.offer(s.warm+s.length, steady(size.loaded(3).rate), request)
	}
}

// tabulate prints a cell for each case and contender, and returns Staunch's tallies.
func tabulate(r *report, cases []harmCase, peers []*server, cell func(*tally) string) (ours []*tally) {
	var b batch
	rows := make([][]**tally, len(cases))
	for i, c := range cases {
		rows[i] = append(rows[i], add(&b, c.simulation(staunchServer, true)), add(&b, c.simulation(staunchServer, false)))
		for _, peer := range peers {
			rows[i] = append(rows[i], add(&b, c.simulation(peer, true)))
		}
	}
	b.run(r.t)
	r.table(append([]string{"Case", "Staunch", "Staunch, no deadlines"}, namesOf(peers)...)...)
	for i, c := range cases {
		cells := []string{c.name}
		for _, result := range rows[i] {
			cells = append(cells, cell(*result))
		}
		r.row(cells...)
		ours = append(ours, *rows[i][0], *rows[i][1])
	}
	return ours
}

func limitingPeers() []*server { return sized(nil, []*server{failsafeLimiter, gradient2, staticLimit}) }

func TestNoHarmWhenCapacityIsAmple(t *testing.T) {
	r := newReport(t, "No harm when capacity is ample", "Requests refused, out of all that were sent. Each contender is one middleware around all of the routes.")
	refused := int64(0)
	for _, t := range tabulate(r, []harmCase{
		{"400/s of 1 ms and 100/s of 2 s; 500 workers", 500, mixedRoutes},
		{"40 long polls and 18 streams opened a second, beside 20 workers × 20 ms at 0.35×", 20, pollsAndStreams},
		{"1,000 at once after an idle minute; 1,000 workers × 20 ms", 1000, burstAfterIdling},
		{"The same with 200 workers, who clear it within the deadline", 200, burstAfterIdling},
		{"A step from 100/s to 1,000/s; 40 workers × 20 ms", 40, tenfoldStep},
	}, limitingPeers(), func(t *tally) string { return fmt.Sprintf("%d of %d", t.sent.Load()-t.good.Load(), t.sent.Load()) }) {
		refused += t.sent.Load() - t.good.Load()
	}
	r.target(refused == 0, "Staunch refused %d; target none", refused)
}

func keeps99Percent(r *report, cases []harmCase, peers []*server) {
	worst := 1.0
	for _, t := range tabulate(r, cases, peers, func(t *tally) string { return fmt.Sprintf("%.2f%%", 100*t.share()) }) {
		worst = min(worst, t.share())
	}
	r.target(worst >= 0.99, "Staunch: %.2f%% at worst; target 99%%", 100*worst)
}

func TestNoHarmFromAHungRoute(t *testing.T) {
	r := newReport(t, "When one route's dependency hangs", "The other routes' answers within 250 ms. A hung request holds no worker, and waits until its context ends.")
	keeps99Percent(r, []harmCase{{"One of three routes, 200/s each; 20 workers × 20 ms", 20, hungRoute}}, limitingPeers())
}

func TestNoHarmToCriticalRequests(t *testing.T) {
	r := newReport(t, "Criticality", "Critical requests answered within 250 ms, when they are 20% of a step to 3× load on 20 workers × 20 ms.")
	cases := []harmCase{
		{"The rest are SHEDDABLE", 20, criticalAmong(shed.Sheddable)},
		{"The rest are SHEDDABLE_PLUS", 20, criticalAmong(shed.SheddablePlus)},
	}
	keeps99Percent(r, sized(cases[:1], cases), nil)
}
