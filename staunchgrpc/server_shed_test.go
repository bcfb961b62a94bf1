package staunchgrpc_test

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/health"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/staunch/staunch/fault"
	"github.com/staunch/staunch/guard"
	"github.com/staunch/staunch/shed"
	"github.com/staunch/staunch/staunchgrpc"
)

// holdingPut keeps Put waiting, and answers any other method.
func holdingPut(ctx context.Context, stream grpc.ServerStream) error {
	if method, _ := grpc.Method(ctx); method == put {
		return hang(ctx, stream)
	}
	return nil
}

// occupy sets a fixed limit, and takes some of its places with calls of Put.
func (r *rig) occupy(c client, taken, places int) (release func()) {
	r.equal("policy", r.svc.Limiter().SetPolicy(shed.Policy{MaxConcurrent: places}), nil)
	ctx, cancel := context.WithCancel(r.Context())
	for range taken {
		go c.call(ctx, put) //nolint:errcheck // it ends by cancel
	}
	r.placesHeld(taken)
	return func() { cancel(); r.placesHeld(0) }
}

func (r *rig) placesHeld(want int) {
	r.Helper()
	synctest.Wait()
	r.equal("places held", r.svc.Limiter().Stats().InFlight, want)
}

// refusedWith makes a call that must be refused, and returns the wait asked for.
func (r *rig) refusedWith(ctx context.Context, c client, method string, code codes.Code, reason string) time.Duration {
	r.Helper()
	var trailer metadata.MD
	err := c.call(ctx, method, grpc.Trailer(&trailer))
	r.equal("refusal", fmt.Sprint(status.Code(err), detail[*errdetails.ErrorInfo](err).GetReason(), trailer["request-applied"], trailer["retryable"]),
		fmt.Sprint(code, reason, []string{"no"}, []string{"true"}))
	wait := detail[*errdetails.RetryInfo](err).GetRetryDelay().AsDuration()
	if wait > 0 {
		r.equal("pushback", trailer["grpc-retry-pushback-ms"], []string{strconv.Itoa(int((wait + ms - 1) / ms))})
	}
	return wait
}

func TestExcessCallsAreRefusedWithAJitteredWaitAndLoggedInSummary(t *testing.T) {
	for _, method := range []string{pay, watch, chat} {
		inBubble(t, method, func(r *rig) {
			h := r.serve(holdingPut)
			c := h.dial()
			release, waits := r.occupy(c, 2, 2), map[time.Duration]bool{}
			for range 20 {
				wait := r.refusedWith(r.Context(), c, method, codes.Unavailable, "OVERLOADED")
				waits[wait] = true
				r.equal("the wait is short", wait > 0 && wait <= 3*time.Second, true)
			}
			r.equal("the waits differ", len(waits) > 10, true)
			r.ran(h, 2)
			time.Sleep(11 * time.Second)
			r.equal("records", r.levels(), "ERROR WARN")
			r.equal("count", r.log.Where("level", "WARN")[0]["count"], 19.0)
			release()
			r.equal("afterwards", c.call(r.Context(), method), nil)
		})
	}
}

func TestAShedWriteIsSentAgainByAStaunchClient(t *testing.T) {
	inBubble(t, "pay", func(r *rig) {
		h := r.serve(holdingPut)
		time.AfterFunc(100*ms, r.occupy(h.dial(), 1, 1))
		r.equal("error", h.guarded(guard.Policy{}).call(r.Context(), pay), nil)
		r.equal("refused", r.svc.Limiter().Stats().Refused, int64(1))
	})
}

func TestACallWhoseDeadlineCannotBeMetIsDroppedQuietly(t *testing.T) {
	eachShape(t, "deadline", get, watch, func(r *rig, method string) {
		h := r.serve(func(context.Context, grpc.ServerStream) error { time.Sleep(100 * ms); return nil })
		c := h.dial()
		for range 10 {
			r.equal("error", c.call(r.Context(), method), nil)
		}
		r.refusedWith(r.within(20*ms), c, method, codes.Unavailable, "DEADLINE_TOO_SHORT")
		r.ran(h, 10)
		r.equal("records", r.levels(), "DEBUG")
		r.equal("with time enough", c.call(r.within(200*ms), method), nil)
	})
}

func TestTheDefaultTimeoutIsNotTakenForACallersPatience(t *testing.T) {
	inBubble(t, "callers hang up on work that runs on", func(r *rig) {
		var takes atomic.Int64
		c := r.serve(func(context.Context, grpc.ServerStream) error { time.Sleep(time.Duration(takes.Load())); return nil }).dial()
		takes.Store(int64(10 * ms))
		for range 20 {
			r.equal("error", c.call(r.Context(), get), nil)
		}
		takes.Store(int64(30 * time.Second))
		for range 100 {
			ctx, hangUp := context.WithCancel(r.Context())
			go c.call(ctx, get) //nolint:errcheck // the limiter counts
			time.Sleep(20 * ms)
			hangUp()
		}
		r.equal("most are refused", r.svc.Limiter().Stats().Refused > 50, true)
		time.Sleep(time.Minute)
	})
}

func TestHealthChecksAndExemptMethodsAreSpared(t *testing.T) {
	inBubble(t, "health", func(r *rig) {
		h := r.newHost(holdingPut, staunchgrpc.ServerOptions(r.svc, nil)...)
		grpc_health_v1.RegisterHealthServer(h, health.NewServer())
		go h.Serve(h.pipes) //nolint:errcheck // it ends with Stop
		r.Cleanup(h.Stop)
		c := h.dial()
		defer r.occupy(c, 1, 1)()
		_, err := grpc_health_v1.NewHealthClient(c).Check(r.Context(), new(grpc_health_v1.HealthCheckRequest))
		r.equal("error", err, nil)
	})
	inBubble(t, "exempt", func(r *rig) {
		c := r.serveWith(&staunchgrpc.Options{Exempt: func(method string) bool { return method == get }}, holdingPut).dial()
		defer r.occupy(c, 1, 1)()
		r.equal("error", c.call(r.Context(), get), nil)
		r.refusedWith(r.Context(), c, pay, codes.Unavailable, "OVERLOADED")
	})
}

func TestOverloadShedsTheLowestRankFirst(t *testing.T) {
	inBubble(t, "adaptive", func(r *rig) {
		workers := make(chan struct{}, 10) // 200 calls a second
		c := r.serve(func(context.Context, grpc.ServerStream) error {
			workers <- struct{}{}
			time.Sleep(50 * ms)
			<-workers
			return nil
		}).dial()
		offer := func(rank string, perSecond, calls int) (share float64) {
			var callers sync.WaitGroup
			var served atomic.Int32
			for range calls {
				callers.Go(func() {
					if start := time.Now(); c.call(r.sending("request-criticality", rank), get) == nil && time.Since(start) < time.Second {
						served.Add(1)
					}
				})
				time.Sleep(time.Second / time.Duration(perSecond))
			}
			callers.Wait()
			return float64(served.Load()) / float64(calls)
		}
		r.equal("served below capacity", offer("", 100, 200), 1.0)
		sheddable := make(chan float64)
		go func() { sheddable <- offer("SHEDDABLE", 400, 2000) }()
		if high, low := offer("CRITICAL", 100, 500), <-sheddable; high < 0.95 || low > 0.4 || low < 0.1 {
			r.Errorf("served %.2f of the critical calls, and %.2f of the sheddable", high, low)
		}
		r.placesHeld(0)
	})
}

func TestACallerMayLowerItsRankButOnlyATrustedOneRaiseIt(t *testing.T) {
	eachShape(t, "rank", get, watch, func(r *rig, method string) {
		ranks := make(chan string, 1)
		c := r.serveWith(&staunchgrpc.Options{
			Criticality: func(context.Context, string) shed.Criticality { return shed.SheddablePlus },
			Trusted:     func(ctx context.Context) bool { return metadata.ValueFromIncomingContext(ctx, "peer")[0] == "trusted" },
		}, func(ctx context.Context, _ grpc.ServerStream) error {
			ranks <- shed.CriticalityOf(ctx).String()
			return nil
		}).dial()
		for _, test := range [][3]string{
			{"anyone", "", "SHEDDABLE_PLUS"}, {"anyone", "sheddable", "SHEDDABLE"}, {"anyone", "CRITICAL", "SHEDDABLE_PLUS"},
			{"trusted", "CRITICAL_PLUS", "CRITICAL_PLUS"}, {"trusted", "urgent", "SHEDDABLE_PLUS"},
		} {
			r.equal("error", c.call(r.sending("peer", test[0], "request-criticality", test[1]), method), nil)
			r.equal(test[0]+" asking for "+test[1], <-ranks, test[2])
		}
	})
}

func TestAStreamGivesItsPlaceBack(t *testing.T) {
	for name, test := range map[string]struct {
		method string
		begin  func(grpc.ServerStream) error
		before int
	}{
		"with its first message": {watch, func(s grpc.ServerStream) error { return s.SendMsg(new(text)) }, 1},
		"with its header":        {watch, func(s grpc.ServerStream) error { return s.SendHeader(nil) }, 1},
		"at once, if an upload":  {upload, func(grpc.ServerStream) error { return nil }, 0},
		"at once, if two-way":    {chat, func(grpc.ServerStream) error { return nil }, 0},
	} {
		inBubble(t, name, func(r *rig) {
			step := make(chan struct{})
			r.serve(func(_ context.Context, stream grpc.ServerStream) error {
				<-step
				err := test.begin(stream)
				<-step
				return err
			}).dial().open(r.Context(), test.method)
			r.placesHeld(test.before)
			step <- struct{}{}
			r.placesHeld(0)
			step <- struct{}{}
			r.placesHeld(0)
		})
	}
}

func TestACallsPlaceIsNeverLost(t *testing.T) {
	for name, handle := range map[string]handler{
		"outcome": script(errNoOrder), "status": script(errDown), "abort": script(staunchgrpc.Abort(codes.OutOfRange, "page 9")),
		"deadline": hang, "panic": func(context.Context, grpc.ServerStream) error { panic(secret) },
	} {
		eachShape(t, name, get, watch, func(r *rig, method string) {
			h := r.serve(handle)
			r.equal("it failed", h.dial().call(r.within(time.Second), method) != nil, true)
			r.ran(h, 1)
			r.placesHeld(0)
		})
	}
}

func TestARateLimitIsResourceExhaustedWithTheWait(t *testing.T) {
	eachShape(t, "limit", pay, export, func(r *rig, method string) {
		limit := must(shed.NewRateLimit(shed.Rate{PerSecond: 0.2, Burst: 1}))
		c := r.serve(func(context.Context, grpc.ServerStream) error { return limit.Allow("ann") }).dial()
		r.equal("first", c.call(r.Context(), method), nil)
		for range 3 {
			r.equal("wait", r.refusedWith(r.Context(), c, method, codes.ResourceExhausted, "RATE_LIMITED"), 5*time.Second)
		}
		r.equal("records", r.levels(), "DEBUG")
		time.Sleep(5 * time.Second)
		r.equal("after the wait", c.call(r.Context(), method), nil)
	})
}

func TestPushbackSaysThatRetriesWereSpentHoweverTheErrorIsReturned(t *testing.T) {
	for name, then := range map[string]func(error) error{
		"wrapped":   func(err error) error { return fmt.Errorf("load: %w", err) },
		"flattened": func(err error) error { return errors.New(err.Error()) },
		"a status":  func(error) error { return errDown },
		"an abort":  func(error) error { return staunchgrpc.Abort(codes.Unavailable, "later") },
	} {
		eachShape(t, name, get, watch, func(r *rig, method string) {
			stock := must(r.svc.Guard("stock", guard.Policy{}))
			c := r.serve(func(ctx context.Context, _ grpc.ServerStream) error {
				_, err := guard.CallIdempotent(ctx, stock, func(context.Context) (int, error) { return 0, fault.Transient(errors.New("down")) })
				return then(err)
			}).dial()
			var trailer metadata.MD
			r.equal("it failed", c.call(r.Context(), method, grpc.Trailer(&trailer)) != nil, true)
			r.equal("pushback", trailer["grpc-retry-pushback-ms"], []string{"-1"})
		})
	}
}
