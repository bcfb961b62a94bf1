package staunchhttp

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/staunch/staunch"
	"github.com/staunch/staunch/boundary"
	"github.com/staunch/staunch/fault"
	"github.com/staunch/staunch/internal/scope"
	"github.com/staunch/staunch/shed"
)

// Unlimited switches [Options.StallTimeout] off.
const Unlimited = -1

// Options adjusts a [Server].
type Options struct {
	// Route names a request's route before it is served, for logs and shedding, as
	// in "GET /orders/{id}". It is not needed around a *http.ServeMux. Default: the
	// method, until a router sets Request.Pattern or calls boundary.Rename.
	Route func(*http.Request) string
	// Timeout, if set, is a deadline on the context of every request, streams
	// included. A caller's deadline can only shorten it.
	Timeout time.Duration
	// StallTimeout ends a request that neither reads nor writes for this long,
	// or whose client stops sending or receiving. A response that has been
	// flushed may be quiet for any time. Default: 1 minute. May be Unlimited.
	StallTimeout time.Duration
	// Criticality ranks a request for shedding. Default: shed.Critical, or the rank
	// in an enclosing Server. A caller's Request-Criticality header can lower that.
	Criticality func(*http.Request) shed.Criticality
	// Trusted says whose header may raise it too. Default: nobody's.
	Trusted func(*http.Request) bool
	// Exempt says which requests are never shed. Default: a GET or HEAD of a usual
	// health or metrics path, such as /healthz, /ready or /metrics.
	Exempt func(*http.Request) bool
	// MaxJSONBytes bounds a body for [ReadJSON]. Default: 10 MiB.
	MaxJSONBytes int64
	// MaxJSONDepth bounds its nesting. Default: 100.
	MaxJSONDepth int
}

var defaultOptions = Options{StallTimeout: time.Minute, MaxJSONBytes: 10 << 20, MaxJSONDepth: 100}

type server struct {
	Options
	boundary *boundary.Boundary
	catalog  *fault.Catalog
	limiter  *shed.Limiter
	next     http.Handler
}

// Server makes each request to next a unit of work of svc: with a request id,
// the caller's deadline, load shedding, recovery from panics, and one log record
// if it fails. nil selects the default options; negative ones panic, as a bad
// pattern does in a ServeMux.
func Server(svc *staunch.Service, next http.Handler, options *Options) http.Handler {
	o := *cmp.Or(options, &defaultOptions)
	if svc == nil || next == nil || o.Timeout < 0 || o.StallTimeout < Unlimited || o.MaxJSONBytes < 0 || o.MaxJSONDepth < 0 {
		panic("staunchhttp: Server needs a service, a handler, and options that are not negative")
	}
	o.StallTimeout = cmp.Or(o.StallTimeout, defaultOptions.StallTimeout)
	o.MaxJSONBytes = cmp.Or(o.MaxJSONBytes, defaultOptions.MaxJSONBytes)
	o.MaxJSONDepth = cmp.Or(o.MaxJSONDepth, defaultOptions.MaxJSONDepth)
	if o.Exempt == nil {
		o.Exempt = isProbe
	}
	return &server{Options: o, limiter: svc.Limiter(), boundary: svc.Boundary(), catalog: svc.Errors(), next: next}
}

// inbound is one request, as it passes through a server, and the context that
// carries it.
type inbound struct {
	context.Context
	request  scope.Request
	server   *server
	original *http.Request
	writer   writer
	body     requestBody
	watch    stallWatch
	own      ownAnswer
	ticket   shed.Ticket
	id       [1]string
	aborted  atomic.Bool
	// handlers counts the HandlerFuncs that the request is inside.
	handlers          atomic.Int32
	enclosingHandlers int32 // of those, the ones around this server

	work context.Context // of the request's own unit of work
	// adopted is the best name so far of a request that came with no route.
	adopted atomic.Pointer[string]
}

func (in *inbound) Value(key any) any {
	if _, ok := key.(scope.Key); ok {
		return &in.request
	}
	return in.Context.Value(key)
}

func inboundOf(ctx context.Context) *inbound {
	if request := scope.From(ctx); request != nil {
		in, _ := request.Transport.(*inbound)
		return in
	}
	return nil
}

func (s *server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	outer := inboundOf(r.Context())
	in := s.receive(w, r, outer)
	if outer != nil {
		outer.watch.enter(delegating)
		defer outer.watch.leave(delegating)
		defer in.passUp(outer)
	}
	deadline := in.deadline()
	if !deadline.IsZero() {
		var cancel context.CancelFunc
		in.Context, cancel = context.WithDeadline(in.Context, deadline)
		defer cancel()
	}
	in.Context = in.watch.start(in.Context, deadline)
	defer in.watch.stop()

	route, next, direct := s.route(r)
	served := false
	err := s.boundary.Do(in, route, func(ctx context.Context) error {
		if in.work = ctx; route == knownMethod(r.Method) {
			in.adopted.Store(new(route))
		}
		if err := in.admit(ctx, route, outer); err != nil {
			return err
		}
		defer in.release()
		served = true
		r := r.WithContext(ctx)
		if direct {
			r.Pattern = route
		}
		if in.body.ReadCloser != nil {
			r.Body = &in.body
			defer removeUploads(r)
		}
		serve(&in.writer, r, func(w http.ResponseWriter, r *http.Request) error {
			defer in.adoptPattern(r)
			next.ServeHTTP(w, r)
			return nil
		})
		in.writer.releasePlainText()
		in.accountForAnswer()
		return nil
	})
	if !served {
		verdict := s.catalog.Classify(in, err)
		if in.handlers.Load() == 0 {
			verdict.Effect = fault.WorkNotApplied
		}
		in.answer(&in.writer, r, &verdict)
	} else if err != nil || in.aborted.Load() {
		// serve has answered every error that could be answered.
		panic(http.ErrAbortHandler)
	}
}

func (s *server) receive(w http.ResponseWriter, r *http.Request, outer *inbound) *inbound {
	in := &inbound{Context: r.Context(), server: s, original: r}
	in.watch.in, in.watch.begun = in, time.Now()
	in.request.Transport = in
	in.request.Trace = scope.ParseTrace(r.Header[headerTraceparent], r.Header[headerTracestate])
	if outer != nil {
		in.request.ID, in.request.Deadline = outer.request.ID, outer.request.Deadline
		in.enclosingHandlers = outer.handlers.Load()
		in.handlers.Store(in.enclosingHandlers)
	} else {
		in.request.ID = scope.AcceptID(first(r.Header, headerRequestID))
		if timeout, ok := callerTimeout(r.Header); ok {
			in.request.Deadline = in.watch.begun.Add(timeout)
		}
	}
	in.id[0] = in.request.ID
	w.Header()[headerRequestID] = in.id[:]
	in.writer.wrap(w, &in.watch)
	if r.Body != nil && r.Body != http.NoBody {
		in.body.ReadCloser, in.body.in = r.Body, in
	}
	return in
}

// passUp tells an enclosing Server what it needs to know of an answer that is not its own.
func (in *inbound) passUp(outer *inbound) {
	if in.request.RetriesSpent.Load() {
		outer.request.RetriesSpent.Store(true)
	}
	if in.request.Failed.Load() || in.own.unlogged.Load() != nil {
		outer.request.Failed.Store(true)
	} else if in.writer.status.Load() >= http.StatusInternalServerError {
		outer.own.explained.Store(true)
	}
}

// deadline returns zero for none.
func (in *inbound) deadline() time.Time {
	deadline := in.request.Deadline
	if in.server.Timeout > 0 {
		if own := in.watch.begun.Add(in.server.Timeout); deadline.IsZero() || own.Before(deadline) {
			return own
		}
	}
	return deadline
}

// removeUploads does for our copy of a request what net/http does for its own.
func removeUploads(r *http.Request) {
	if r.MultipartForm != nil {
		_ = r.MultipartForm.RemoveAll() // as in net/http: the handler may have moved the files
	}
}

// Describe gives no query and no header, which is where credentials travel.
func (in *inbound) Describe() []slog.Attr {
	const longest = 1024
	path := in.original.URL.Path
	if len(path) > longest {
		path = path[:strings.LastIndexByte(path[:longest], '/')+1] + "…" // whole segments, so no half secret
	}
	return []slog.Attr{slog.String("method", knownMethod(in.original.Method)), slog.String("path", path)}
}

func (in *inbound) Incomparable() bool {
	return in.writer.started.Load() || in.body.underWay.Load()
}

func (in *inbound) Abort(panicked any) bool {
	if panicked != http.ErrAbortHandler { //nolint:errorlint // net/http compares it so
		return false
	}
	in.aborted.Store(true)
	return true
}
