package boundary

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/staunch/staunch/internal/usual"
)

const (
	// maxOperations bounds our memory when names are made from input.
	maxOperations = 2000
	otherName     = "(other)"
	// summaryEvery is how long one record speaks for rejections like it.
	summaryEvery = 10 * time.Second
)

// operation is what a boundary remembers about one kind of work.
type operation struct {
	boundary *Boundary
	name     string
	usual    usual.Time

	mu       sync.Mutex
	unlogged map[string]int // rejections by code, since one was logged
	summary  *time.Timer
}

type operations struct {
	byName sync.Map
	count  atomic.Int32
}

func (o *operations) get(b *Boundary, name string) *operation {
	found, ok := o.byName.Load(name)
	if !ok && o.count.Load() >= maxOperations {
		name = otherName
		found, ok = o.byName.Load(name)
	}
	if !ok {
		if found, ok = o.byName.LoadOrStore(name, &operation{boundary: b, name: name}); !ok {
			o.count.Add(1)
		}
	}
	return found.(*operation)
}

func (o *operations) each(fn func(*operation)) {
	for _, found := range o.byName.Range {
		fn(found.(*operation))
	}
}

// firstRejection reports whether a rejection gets a record of its own. If not,
// it is counted toward a summary.
func (o *operation) firstRejection(code string) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	if _, seen := o.unlogged[code]; seen {
		o.unlogged[code]++
		return false
	}
	if o.unlogged == nil {
		o.unlogged = map[string]int{}
		o.summary = time.AfterFunc(summaryEvery, o.summarize)
	}
	o.unlogged[code] = 0
	return true
}

func (o *operation) summarize() {
	o.mu.Lock()
	unlogged := o.unlogged
	if o.unlogged = nil; unlogged != nil {
		o.summary.Stop()
	}
	o.mu.Unlock()
	ctx := context.Background()
	for code, count := range unlogged {
		if count > 0 && o.boundary.log.Enabled(ctx, slog.LevelWarn) {
			o.boundary.write(ctx, time.Now(), slog.LevelWarn, "more rejections", []slog.Attr{
				slog.String("operation", o.name), slog.String("code", code), slog.Int("count", count),
			})
		}
	}
}
