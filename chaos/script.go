package chaos

import "sync"

// A Plan picks the fault for each call.
type Plan interface {
	// Next is called once as each call starts, possibly from many goroutines.
	Next() Fault
}

// A Script is a [Plan] that plays its faults in order, one for each call, and then
// lets calls pass. The zero Script is empty. It is safe for concurrent use.
type Script struct {
	mu      sync.Mutex
	pending []Fault
	calls   int
}

// NewScript returns a script that plays the given faults.
func NewScript(faults ...Fault) *Script {
	s := new(Script)
	s.Add(faults...)
	return s
}

// Add queues faults behind those not yet played.
func (s *Script) Add(faults ...Fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pending = appendPlayable(s.pending, faults)
}

// Set replaces the faults not yet played; with none, it clears the script. Calls
// that have started keep their faults, and the count of calls goes on.
func (s *Script) Set(faults ...Fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pending = appendPlayable(nil, faults)
}

// Calls returns how many calls have started, whether they passed or not.
func (s *Script) Calls() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.calls
}

// Next counts a call and returns its fault.
func (s *Script) Next() Fault {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.calls++
	if len(s.pending) == 0 {
		return Pass()
	}
	fault := s.pending[0]
	if fault.repeats > 0 {
		s.pending[0].repeats--
	} else {
		s.pending = s.pending[1:]
	}
	return fault.Times(1)
}

func appendPlayable(queue, faults []Fault) []Fault {
	for _, f := range faults {
		if f.repeats >= 0 {
			queue = append(queue, f)
		}
	}
	return queue
}
