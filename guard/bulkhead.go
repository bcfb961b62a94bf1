package guard

import (
	"container/list"
	"context"
	"sync"
	"sync/atomic"
	"time"
)

// bulkhead is a semaphore with a bounded queue, whose size can change while
// slots are held. It takes a lock only when somebody waits.
type bulkhead struct {
	size    atomic.Int64
	waiting atomic.Int64
	_       cacheLine
	inUse   atomic.Int64
	_       cacheLine

	mu    sync.Mutex
	queue list.List // of chan struct{}, closed on being granted a slot
}

func (b *bulkhead) take() bool {
	for {
		inUse := b.inUse.Load()
		if inUse >= b.size.Load() {
			return false
		}
		if b.inUse.CompareAndSwap(inUse, inUse+1) {
			return true
		}
	}
}

// tryAcquire does not pass those who wait.
func (b *bulkhead) tryAcquire() bool {
	if b.waiting.Load() > 0 {
		return false
	}
	// Adding first moves the counter between cores once, where a look first would
	// move it twice.
	if b.inUse.Add(1) <= b.size.Load() {
		return true
	}
	b.release()
	return false
}

func (b *bulkhead) acquire(ctx context.Context, patience time.Duration) bool {
	b.mu.Lock()
	if b.waiting.Load() >= b.size.Load() {
		b.mu.Unlock()
		return false
	}
	granted := make(chan struct{})
	place := b.queue.PushBack(granted)
	b.waiting.Add(1)
	b.grant() // a slot that was freed just now saw nobody waiting
	b.mu.Unlock()

	timer := time.NewTimer(patience)
	defer timer.Stop()
	select {
	case <-granted:
		return true
	case <-timer.C:
	case <-ctx.Done():
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	select {
	case <-granted:
		return true
	default:
		b.queue.Remove(place)
		b.waiting.Add(-1)
		return false
	}
}

func (b *bulkhead) release() {
	b.inUse.Add(-1)
	b.wake()
}

func (b *bulkhead) resize(size int64) {
	b.size.Store(size)
	b.wake()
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
	for b.queue.Len() > 0 && b.take() {
		close(b.queue.Remove(b.queue.Front()).(chan struct{}))
		b.waiting.Add(-1)
	}
}
