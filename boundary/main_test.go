package boundary_test

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net"
	"slices"
	"syscall"
	"testing"

	"github.com/staunch/staunch/boundary"
	"github.com/staunch/staunch/fault"
	"github.com/staunch/staunch/internal/testkit"
	"github.com/staunch/staunch/observe"
)

func TestMain(m *testing.M) { testkit.Main(m) }

var (
	errMissing = errors.New("no such order")
	errDown    = errors.New("storage failed")
	errStrange = errors.New("unheard of")
	errRefused = &net.OpError{Op: "dial", Net: "tcp", Err: syscall.ECONNREFUSED}
)

type rig struct {
	*boundary.Boundary
	testkit.Log
	catalog *fault.Catalog
	events  chan observe.Event
}

func newRig(t testing.TB) *rig {
	catalog, err := fault.NewCatalog(fault.Config{Rules: []fault.Rule{
		fault.Is(errMissing, fault.Entry{Code: "missing", Kind: fault.NotFound}),
		fault.Is(errDown, fault.Entry{Code: "down", Kind: fault.Unavailable}),
	}})
	if err != nil {
		t.Fatal(err)
	}
	r := &rig{catalog: catalog, events: make(chan observe.Event, 20_000)}
	r.Boundary = boundary.New(boundary.Config{Logger: r.Logger(), Errors: catalog,
		Observer: observe.Func(func(_ context.Context, e observe.Event) { r.events <- e })})
	return r
}

// expect compares the log with lines of the form "LEVEL operation code".
func (r *rig) expect(t *testing.T, want ...string) []testkit.Record {
	t.Helper()
	var got []string
	records := r.Records()
	for _, record := range records {
		got = append(got, record.Text("level")+" "+record.Text("operation")+" "+record.Text("code"))
	}
	if !slices.Equal(got, want) {
		t.Fatalf("logged %q, want %q\n%s", got, want, r.String())
	}
	return records
}

func returning(err error) func(context.Context) error {
	return func(context.Context) error { return err }
}

func explode(context.Context) error { panic("oops") }

func untilCancelled(ctx context.Context) error {
	<-ctx.Done()
	return ctx.Err()
}

// transport takes io.EOF for its signal to abort.
type transport struct{ paced bool }

func (transport) Describe() []slog.Attr   { return []slog.Attr{slog.String("path", "/orders")} }
func (t transport) Incomparable() bool    { return t.paced }
func (transport) Abort(panicked any) bool { return panicked == io.EOF } //nolint:errorlint // as net/http compares
