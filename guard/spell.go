package guard

import (
	"sync/atomic"
	"time"
)

// spell times a condition from when it was first seen.
type spell struct {
	start atomic.Int64 // plus one, so that zero means none
}

// lasted notes that the condition holds, and returns for how long it has.
func (s *spell) lasted(now time.Duration) time.Duration {
	if start := s.start.Load(); start != 0 {
		return now - time.Duration(start-1)
	}
	s.start.Store(int64(now) + 1)
	return 0
}

func (s *spell) end() {
	if s.start.Load() != 0 { // a load alone keeps the cache line shared
		s.start.Store(0)
	}
}
