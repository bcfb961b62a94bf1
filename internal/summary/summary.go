// Package summary keeps a flood of like events from becoming a flood of records.
package summary

import (
	"sync"
	"time"
)

// period is how long one record speaks for the events like it.
const period = 10 * time.Second

// Counter lets the first event with each code be logged, and counts the rest.
type Counter struct {
	// Report is told, at the end of a period, how many events were not logged.
	Report func(code string, count int)

	mu       sync.Mutex
	unlogged map[string]int
	timer    *time.Timer
}

// First reports whether an event gets a record of its own.
func (c *Counter) First(code string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if _, seen := c.unlogged[code]; seen {
		c.unlogged[code]++
		return false
	}
	if c.unlogged == nil {
		c.unlogged = map[string]int{}
		c.timer = time.AfterFunc(period, c.Flush)
	}
	c.unlogged[code] = 0
	return true
}

// Flush ends the period now.
func (c *Counter) Flush() {
	c.mu.Lock()
	unlogged := c.unlogged
	if c.unlogged = nil; unlogged != nil {
		c.timer.Stop()
	}
	c.mu.Unlock()
	for code, count := range unlogged {
		if count > 0 {
			c.Report(code, count)
		}
	}
}
