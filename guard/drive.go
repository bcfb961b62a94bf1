package guard

// outcome is how an attempt ended.
type outcome[T any] struct {
	value   T
	err     error
	attempt *Attempt // of Open
}

// discard frees the response of an attempt that another replaces.
func (o *outcome[T]) discard() {
	if a := o.attempt; a != nil {
		if a.close(); a.onDiscard != nil {
			a.onDiscard()
		}
	}
}

// drive is run for attempts that may be held or hedged, which live on the heap.
func drive[T any](c *call, try func(*call) outcome[T]) (T, error) {
	var last outcome[T]
	for {
		if stop := c.admit(); stop != nil {
			return last.value, c.finish(stop)
		}
		if c.hedged {
			last = race(c, try)
		} else {
			last = try(c)
		}
		if last.err == nil && last.attempt != nil && last.attempt.provisional {
			return last.value, nil // the call goes on
		}
		if last.err == nil {
			return last.value, c.finish(nil)
		}
		stop := c.planRetry()
		if stop == nil {
			last.discard()
			stop = c.sleep()
		}
		if stop != nil {
			return last.value, c.finish(stop)
		}
	}
}
