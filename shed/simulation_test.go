//go:build !race

package shed

import (
	"container/heap"
	"context"
	"math"
	"math/rand/v2"
	"time"
)

// The simulation drives a limiter's decisions event by event, with no goroutines,
// so that hundreds of scenarios fit in a test.

// world is how things are at one moment.
type world struct {
	workers int
	streams []stream
}

// stream is one source of requests.
type stream struct {
	route       string
	rate        float64
	service     seconds
	criticality Criticality
	// bypass says that the requests need no worker.
	bypass bool
}

type scenario struct {
	at       func(t seconds) world
	sigma    float64
	deadline seconds
	unspoken bool // callers neither send their deadline nor hang up
	// thrash slows each request by this much for every request per worker in flight.
	thrash      float64
	abandons    bool // the handler gives up when its caller does
	from, until seconds
	burstAt     seconds
	burst       int
	seed        uint64
}

type tally struct{ sent, refused, good int }

func (t tally) share() float64 { return float64(t.good) / float64(t.sent) }

type result struct {
	tally
	byStream []tally
	possible float64 // the smaller of load and capacity, summed
}

func (r result) goodput() float64 { return float64(r.good) / r.possible }

type job struct {
	context.Context
	sim            *simulation
	ticket         Ticket
	stream         int
	start, service seconds
	end            seconds
	worker         bool
}

func (j *job) Err() error {
	if !j.sim.unspoken && j.sim.now >= j.start+j.sim.deadline {
		return context.DeadlineExceeded
	}
	return nil
}

type jobs []*job

func (h jobs) Len() int           { return len(h) }
func (h jobs) Less(a, b int) bool { return h[a].end < h[b].end }
func (h jobs) Swap(a, b int)      { h[a], h[b] = h[b], h[a] }
func (h *jobs) Push(j any)        { *h = append(*h, j.(*job)) }
func (h *jobs) Pop() any {
	j := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return j
}

type simulation struct {
	scenario
	result
	limiter *Limiter
	random  *rand.Rand
	now     seconds
	world   world
	running jobs
	waiting []*job
	busy    int
}

func (s scenario) run() result {
	l := &Limiter{routes: map[string]*route{}, epoch: time.Now()}
	sim := &simulation{scenario: s, limiter: l, random: rand.New(rand.NewPCG(s.seed, 1)), world: s.at(0)}
	sim.byStream = make([]tally, len(sim.world.streams))
	const steps = 4000 // in which the world holds still
	step := s.until / steps
	for i := range steps {
		start := float64(i) * step
		sim.world = s.at(start)
		sim.now = start
		sim.dispatch()
		rate, free, work := 0.0, 0.0, 0.0
		for _, st := range sim.world.streams {
			if rate += st.rate; !st.bypass {
				work += st.rate * st.service
			} else {
				free += st.rate
			}
		}
		if start >= s.from && rate > 0 {
			sim.possible += step * (free + (rate-free)*min(1, float64(sim.world.workers)/work))
		}
		if start <= s.burstAt && s.burstAt < start+step {
			for range s.burst {
				sim.arrive(0)
			}
		}
		for t := start + sim.random.ExpFloat64()/rate; t < start+step; t += sim.random.ExpFloat64() / rate {
			sim.advance(t)
			sim.arrive(sim.pick(rate))
		}
		sim.advance(start + step)
	}
	sim.advance(s.until + s.deadline)
	return sim.result
}

func (s *simulation) pick(total float64) int {
	x := s.random.Float64() * total
	for i, st := range s.world.streams {
		if x -= st.rate; x < 0 {
			return i
		}
	}
	return 0
}

func (s *simulation) count(j *job, field func(*tally) *int) {
	if j.start >= s.from {
		*field(&s.tally)++
		*field(&s.byStream[j.stream])++
	}
}

func (s *simulation) arrive(stream int) {
	st := s.world.streams[stream]
	j := &job{sim: s, stream: stream, start: s.now, worker: !st.bypass}
	j.service = st.service * math.Exp(s.sigma*s.random.NormFloat64()-s.sigma*s.sigma/2)
	s.count(j, func(t *tally) *int { return &t.sent })
	req := &request{ctx: j, criticality: st.criticality, timeLeft: s.deadline}
	if s.unspoken {
		req.timeLeft = math.Inf(1)
	}
	var why *reasonError
	if j.ticket, why = s.limiter.admit(s.now, st.route, req); why != nil {
		s.count(j, func(t *tally) *int { return &t.refused })
	} else if st.bypass {
		s.start(j)
	} else {
		s.waiting = append(s.waiting, j)
		s.dispatch()
	}
}

func (s *simulation) start(j *job) {
	crowding := max(1, float64(s.limiter.inFlight)/float64(s.world.workers))
	j.service *= 1 + s.thrash*(crowding-1)
	if j.end = s.now + j.service; s.abandons {
		j.end = max(s.now, min(j.end, j.start+s.deadline))
	}
	heap.Push(&s.running, j)
}

func (s *simulation) dispatch() {
	for ; len(s.waiting) > 0 && s.busy < s.world.workers; s.waiting = s.waiting[1:] {
		s.busy++
		s.start(s.waiting[0])
	}
}

func (s *simulation) advance(to seconds) {
	for len(s.running) > 0 && s.running[0].end <= to {
		j := heap.Pop(&s.running).(*job)
		s.now = j.end
		if j.end < j.start+s.deadline {
			s.count(j, func(t *tally) *int { return &t.good })
		}
		s.limiter.finish(s.now, &j.ticket, sample{serial: j.ticket.serial, took: j.end - j.start, late: j.Err() != nil})
		if j.worker {
			s.busy--
			s.dispatch()
		}
	}
	s.now = to
}
