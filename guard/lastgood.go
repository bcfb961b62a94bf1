package guard

import (
	"cmp"
	"sync"
	"time"

	"github.com/staunch/staunch/internal/evict"
)

// lastGood holds the newest word on each key, up to a limit.
type lastGood[T any] struct {
	limit int // zero keeps nothing

	mu    sync.Mutex
	byKey map[string]dated[T]
}

// dated is a value, or word that there is none. The latter is kept too, so that
// a slow answer cannot bring back what has since been deleted or forbidden.
type dated[T any] struct {
	value  T
	exists bool
	at     time.Duration
}

func (l *lastGood[T]) get(key string) dated[T] {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.byKey[key]
}

func (l *lastGood[T]) put(key string, word dated[T]) {
	if l.limit == 0 {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if word.at < l.byKey[key].at {
		return
	}
	evict.MakeRoom(l.byKey, key, l.limit, func(a, b dated[T]) int {
		return cmp.Or(cmp.Compare(count(a.exists), count(b.exists)), cmp.Compare(a.at, b.at))
	})
	l.byKey[key] = word
}
