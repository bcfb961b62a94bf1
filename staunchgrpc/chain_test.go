package staunchgrpc_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/staunch/staunch/fault"
	"github.com/staunch/staunch/guard"
	"github.com/staunch/staunch/internal/testkit"
	"github.com/staunch/staunch/shed"
	"github.com/staunch/staunch/staunchgrpc"
	"github.com/staunch/staunch/staunchhttp"
)

// step is a handler, or a call to one.
type step func(context.Context) error

// hop serves a step over some transport, and returns a guarded call to it.
type hop func(*rig, guard.Policy, step) step

// handWrittenError is a status that an HTTP handler writes itself.
type handWrittenError struct{ error }

// forwardedKey holds a criticality that the caller sets on the request itself.
type forwardedKey struct{}

func overHTTP(r *rig, p guard.Policy, handle step) step {
	pipes := testkit.NewPipes()
	server := &http.Server{Handler: staunchhttp.Server(r.svc, staunchhttp.HandlerFunc(func(w http.ResponseWriter, req *http.Request) error {
		err := handle(req.Context())
		if _, ok := errors.AsType[handWrittenError](err); ok {
			http.Error(w, "sorry", http.StatusServiceUnavailable)
			return nil
		}
		return err
	}), nil)}
	go server.Serve(pipes) //nolint:errcheck // it ends with Close
	client := &http.Client{Transport: staunchhttp.Transport(must(guard.New(guard.Config{Name: "stock", Policy: p})), &http.Transport{DialContext: pipes.Dial})}
	r.Cleanup(func() { client.CloseIdleConnections(); _ = server.Close() })
	return func(ctx context.Context) error {
		header := http.Header{}
		if name, ok := ctx.Value(forwardedKey{}).(string); ok {
			header.Set("Request-Criticality", name)
		}
		_, err := staunchhttp.CallJSON[struct{}](ctx, client, staunchhttp.Request{URL: "http://stock.invalid", Header: header})
		return err
	}
}

func overGRPC(method string) hop {
	return func(r *rig, p guard.Policy, handle step) step {
		c := r.serve(func(ctx context.Context, stream grpc.ServerStream) error {
			if stream != nil {
				r.matches(stream.RecvMsg(new(text)), nil)
			}
			err := handle(ctx)
			if written, ok := errors.AsType[handWrittenError](err); ok {
				return written.error
			}
			return err
		}).guarded(p)
		return func(ctx context.Context) error {
			if name, ok := ctx.Value(forwardedKey{}).(string); ok {
				ctx = metadata.AppendToOutgoingContext(ctx, "request-criticality", name)
			}
			return c.call(ctx, method)
		}
	}
}

func eachPairOfHops(t *testing.T, name string, test func(r *rig, upper, lower hop)) {
	hops := map[string]hop{"HTTP": overHTTP, "unary": overGRPC(get), "stream": overGRPC(watch)}
	for upperName, upper := range hops {
		for lowerName, lower := range hops {
			inBubble(t, name+" "+upperName+" to "+lowerName, func(r *rig) { test(r, upper, lower) })
		}
	}
}

var retellings = map[string]func(error) error{
	"returned":     func(err error) error { return err },
	"wrapped":      func(err error) error { return fmt.Errorf("reserve: %w", err) },
	"cut":          func(err error) error { return fmt.Errorf("reserve: %v", err) }, //nolint:errorlint // the fault under test
	"replaced":     func(error) error { return fault.Transient(errors.New("no stock service")) },
	"an outcome":   func(error) error { return errBusy },
	"aborted":      func(error) error { return staunchgrpc.Abort(codes.Unavailable, "later") },
	"hand-written": func(error) error { return handWrittenError{status.Error(codes.Unavailable, "sorry")} },
}

func TestOnlyTheLowestLayerRetriesHoweverTheErrorIsRetold(t *testing.T) {
	for name, retell := range retellings {
		for topName, top := range map[string]guard.Policy{"retrying": {}, "single": once} {
			eachPairOfHops(t, name+" "+topName, func(r *rig, upper, lower hop) {
				var runs atomic.Int32
				bottom := lower(r, guard.Policy{}, func(context.Context) error { runs.Add(1); return fault.Transient(errors.New("down")) })
				middle := upper(r, top, func(ctx context.Context) error { return retell(bottom(ctx)) })
				front := lower(r, guard.Policy{}, func(ctx context.Context) error { return retellings["hand-written"](middle(ctx)) })
				r.equal("class", r.verdict(front(r.Context())).Class, fault.Failure)
				r.equal("runs", int(runs.Load()), 3)
			})
		}
	}
}

func TestAnAbsorbedFailureDoesNotStopTheRetryOfAnother(t *testing.T) {
	eachPairOfHops(t, "absorbed", func(r *rig, upper, lower hop) {
		suggest := lower(r, guard.Policy{}, func(context.Context) error { return fault.Transient(errors.New("down")) })
		fallback := must(guard.NewFallback(must(r.svc.Guard("suggestions", guard.Policy{})), guard.FallbackConfig[int]{Default: new(0)}))
		own := script(errBusy, nil)
		call := upper(r, guard.Policy{}, func(ctx context.Context) error {
			result, err := fallback.Do(ctx, "", func(ctx context.Context) (int, error) { return 0, suggest(ctx) })
			r.equal("source", result.Source, guard.FromDefault)
			return errors.Join(err, own(ctx, nil))
		})
		r.matches(call(r.Context()), nil)
	})
}

func TestDeadlineAndCriticalityTravelDown(t *testing.T) {
	for _, c := range []struct {
		own       shed.Criticality
		forwarded string // by the service in the middle
		want      shed.Criticality
	}{
		{shed.Critical, "", shed.Critical},
		{shed.SheddablePlus, "", shed.SheddablePlus},
		{shed.CriticalPlus, "", shed.Critical},
		{shed.SheddablePlus, "SHEDDABLE", shed.Sheddable},
		{shed.Sheddable, "CRITICAL", shed.Sheddable},
	} {
		eachPairOfHops(t, c.own.String()+" "+c.forwarded, func(r *rig, upper, lower hop) {
			ctx := shed.WithCriticality(r.within(time.Second), c.own)
			bottom := lower(r, guard.Policy{}, func(ctx context.Context) error {
				deadline, _ := ctx.Deadline()
				r.equal("time left", time.Until(deadline), 700*ms)
				r.equal("criticality", shed.CriticalityOf(ctx), c.want)
				return nil
			})
			r.matches(upper(r, guard.Policy{}, func(ctx context.Context) error {
				time.Sleep(300 * ms)
				return bottom(context.WithValue(ctx, forwardedKey{}, c.forwarded))
			})(ctx), nil)
		})
	}
}
