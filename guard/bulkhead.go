package guard

import (
	"container/list"
	"context"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"
)

const stripes = 16

// bulkhead is a semaphore with a bounded queue, whose size can change while
// slots are held. It takes a lock only when somebody waits.
//
// Its count is split into stripes, so that cores do not fight over it. While no
// stripe holds more than its share of the size, nobody needs to add them up.
type bulkhead struct {
	size, share atomic.Int64
	beyondShare atomic.Int64 // slots that are held beyond their stripe's share
	waiting     atomic.Int64
	held        [stripes]struct {
		_ cacheLine
		atomic.Int64
	}
	_ cacheLine

	mu      sync.Mutex
	largest int64     // size so far
	queue   list.List // of chan slot
}

// slot is a place in a bulkhead.
type slot struct {
	stripe      uint8
	beyondShare bool
}

// ownStripe tends to differ between goroutines, and to stay the same for each.
func ownStripe() uint8 {
	var onStack byte
	const spread = 0x9e3779b97f4a7c15
	return uint8(uint64(uintptr(unsafe.Pointer(&onStack))>>11) * spread >> 32 % stripes)
}

func (b *bulkhead) inUse() (sum int64) {
	for i := range b.held {
		sum += b.held[i].Load()
	}
	return sum
}

// take counts itself in before it looks, so that of two who race, one sees both.
func (b *bulkhead) take() (slot, bool) {
	s := slot{stripe: ownStripe()}
	if s.beyondShare = b.held[s.stripe].Add(1) > b.share.Load(); s.beyondShare {
		b.beyondShare.Add(1)
	}
	if b.beyondShare.Load() == 0 || b.inUse() <= b.size.Load() {
		return s, true
	}
	b.put(s)
	return s, false
}

func (b *bulkhead) put(s slot) {
	if b.held[s.stripe].Add(-1); s.beyondShare {
		b.beyondShare.Add(-1)
	}
}

// tryAcquire does not pass those who wait.
func (b *bulkhead) tryAcquire() (s slot, ok bool) {
	if b.waiting.Load() > 0 {
		return s, false
	}
	if s, ok = b.take(); !ok {
		b.wake() // a waiter may have seen the slot that we held for a moment
	}
	return s, ok
}

func (b *bulkhead) acquire(ctx context.Context, patience time.Duration) (slot, bool) {
	b.mu.Lock()
	if b.waiting.Load() >= b.size.Load() {
		b.mu.Unlock()
		return slot{}, false
	}
	granted := make(chan slot, 1)
	place := b.queue.PushBack(granted)
	b.waiting.Add(1)
	b.grant() // a slot that was freed just now saw nobody waiting
	b.mu.Unlock()

	timer := time.NewTimer(patience)
	defer timer.Stop()
	select {
	case s := <-granted:
		return s, true
	case <-timer.C:
	case <-ctx.Done():
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	select {
	case s := <-granted:
		return s, true
	default:
		b.queue.Remove(place)
		b.waiting.Add(-1)
		return slot{}, false
	}
}

func (b *bulkhead) release(s slot) {
	b.put(s)
	b.wake()
}

func (b *bulkhead) resize(size int64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	share := size / stripes
	if b.largest = max(b.largest, size); size < b.largest {
		share = 0 // slots may still be held under a larger one
	}
	b.share.Store(share)
	b.size.Store(size)
	b.grant()
}

func (b *bulkhead) wake() {
	if b.waiting.Load() > 0 {
		b.mu.Lock()
		b.grant()
		b.mu.Unlock()
	}
}

// grant gives free slots to those who have waited longest. The caller holds mu.
func (b *bulkhead) grant() {
	for b.queue.Len() > 0 {
		s, ok := b.take()
		if !ok {
			return
		}
		b.queue.Remove(b.queue.Front()).(chan slot) <- s
		b.waiting.Add(-1)
	}
}
