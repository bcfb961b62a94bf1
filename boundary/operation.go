package boundary

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/staunch/staunch/internal/summary"
	"github.com/staunch/staunch/internal/usual"
)

const (
	// maxOperations bounds our memory when names are made from input.
	maxOperations = 2000
	otherName     = "(other)"
)

// operation is what a boundary remembers about one kind of work.
type operation struct {
	boundary *Boundary
	name     string
	usual    usual.Time

	rejections summary.Counter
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
		fresh := &operation{boundary: b, name: name}
		fresh.rejections.Report = fresh.reportRejections
		if found, ok = o.byName.LoadOrStore(name, fresh); !ok {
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

func (o *operation) reportRejections(code string, count int) {
	if ctx := context.Background(); o.boundary.log.Enabled(ctx, slog.LevelWarn) {
		o.boundary.write(ctx, time.Now(), slog.LevelWarn, "more rejections", []slog.Attr{
			slog.String("operation", o.name), slog.String("code", code), slog.Int("count", count),
		})
	}
}
