package staunchgrpc_test

import (
	"context"
	"io"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"github.com/staunch/staunch/fault"
	"github.com/staunch/staunch/guard"
)

func echo(_ context.Context, stream grpc.ServerStream) error {
	for stream != nil {
		message := new(text)
		if err := stream.RecvMsg(message); err == io.EOF { //nolint:errorlint // a stream must end with io.EOF itself
			break
		} else if err != nil {
			return err
		}
		if err := stream.SendMsg(message); err != nil {
			return err
		}
	}
	return nil
}

func failOnceThenEcho() handler {
	var failed atomic.Bool
	return func(ctx context.Context, stream grpc.ServerStream) error {
		if !failed.Swap(true) {
			_ = stream.SendHeader(nil) // headers are no message
			return errDown
		}
		return echo(ctx, stream)
	}
}

func ticks(n int, end error) handler {
	return func(_ context.Context, stream grpc.ServerStream) error {
		for range n {
			time.Sleep(time.Second)
			if err := stream.SendMsg(new(text)); err != nil {
				return err
			}
		}
		return end
	}
}

func TestAStreamStartsOverWithTheRequestAsItWasSent(t *testing.T) {
	inBubble(t, "", func(r *rig) {
		h := r.serve(failOnceThenEcho())
		stream, request := h.guarded(guard.Policy{}).open(r.Context(), watch), wrapperspb.String("first")
		r.matches(stream.SendMsg(request), nil)
		request.Value = "reused"
		r.equal("messages", must(readAll(stream, stream.CloseSend())), []string{"first"})
		r.equal("the last attempt's trailer", stream.Trailer()["retryable"] == nil, true)
		r.ran(h, 2)
	})
}

func TestAStreamIsNotRetriedOnceItHasDeliveredAMessage(t *testing.T) {
	inBubble(t, "", func(r *rig) {
		h := r.serve(ticks(2, fault.NotApplied(errDown)))
		messages, err := h.guarded(guard.Policy{}).exchange(r.Context(), watch, "")
		r.equal("result", []any{len(messages), status.Code(err), r.verdict(err).Effect}, []any{2, codes.Unavailable, fault.MayHaveApplied})
		r.ran(h, 1)
	})
}

func TestAStreamIsNotRetriedIfItsCallerCouldTellOrItsRequestIsGone(t *testing.T) {
	for name, use := range map[string]func(grpc.ClientStream) error{
		"header read":       func(s grpc.ClientStream) error { _, _ = s.Header(); return s.SendMsg(new(text)) },
		"context taken":     func(s grpc.ClientStream) error { s.Context(); return s.SendMsg(new(text)) },
		"request too large": func(s grpc.ClientStream) error { return s.SendMsg(wrapperspb.String(strings.Repeat("x", 100))) },
		"nothing sent yet":  func(grpc.ClientStream) error { return nil },
	} {
		inBubble(t, name, func(r *rig) {
			h := r.plain(script(errDown))
			stream := h.guarded(guard.Policy{MaxReplayBytes: 100}).open(r.Context(), watch)
			_, err := readAll(stream, use(stream))
			r.matches(err, guard.ErrNotRepeatable)
			r.equal("the error again", stream.RecvMsg(new(text)), err)
			r.ran(h, 1)
		})
	}
}

func TestALongStreamOutlivesEveryTimeoutButItsCallers(t *testing.T) {
	inBubble(t, "", func(r *rig) {
		conn := r.serve(ticks(10, nil)).guarded(guard.Policy{AttemptTimeout: time.Second, Timeout: 3 * time.Second, IdleTimeout: 2 * time.Second})
		r.equal("messages", len(must(conn.exchange(r.Context(), watch, ""))), 10)
		messages, err := conn.exchange(r.within(5500*ms), watch, "")
		r.equal("cut short", []any{len(messages), status.Code(err), conn.health().Failures}, []any{5, codes.DeadlineExceeded, 0})
		time.Sleep(time.Second) // for the handler to notice
	})
}

func TestAnIdleStreamTimesOut(t *testing.T) {
	for name, handle := range map[string]handler{"from the start": hang, "after a message": func(ctx context.Context, s grpc.ServerStream) error {
		_ = s.SendMsg(new(text))
		return hang(ctx, s)
	}} {
		inBubble(t, name, func(r *rig) {
			start, conn := time.Now(), r.serve(handle).guarded(guard.Policy{})
			err := conn.call(r.Context(), watch)
			r.equal("lasted", time.Since(start), 5*time.Minute)
			r.equal("result", []any{status.Code(err), r.verdict(err).Code, conn.health().Failures}, []any{codes.DeadlineExceeded, "timeout", 0})
		})
	}
}

func TestAForgottenStreamGivesItsSlotBack(t *testing.T) {
	inBubble(t, "", func(r *rig) {
		conn := r.serve(hang).guarded(guard.Policy{Bulkhead: guard.Bulkhead{MaxConcurrent: 2}})
		conn.open(r.within(time.Minute), chat)
		conn.open(r.Context(), watch)
		r.matches(conn.call(r.Context(), get), guard.ErrBulkheadFull)
		for i, wait := range []time.Duration{time.Minute, 4 * time.Minute} {
			time.Sleep(wait)
			r.equal("in flight", conn.Stats().InFlight, 1-i)
		}
		r.equal("logged", r.levels(), "DEBUG DEBUG")
	})
}

func TestAnUploadLivesWhileItSendsAndEndsWithItsResponse(t *testing.T) {
	inBubble(t, "", func(r *rig) {
		conn := r.serve(func(_ context.Context, s grpc.ServerStream) error {
			return s.SendMsg(wrapperspb.String(strings.Join(must(readAll(s, nil)), "")))
		}).guarded(guard.Policy{})
		stream, reply := conn.open(r.Context(), upload), new(text)
		for range 3 {
			time.Sleep(4 * time.Minute)
			r.matches(stream.SendMsg(wrapperspb.String("a")), nil)
		}
		r.matches(stream.CloseSend(), nil)
		r.matches(stream.RecvMsg(reply), nil)
		r.equal("result", []any{reply.GetValue(), conn.Stats().InFlight, stream.RecvMsg(reply)}, []any{"aaa", 0, io.EOF})
	})
}

func TestADeclinedUploadMayHaveBeenAppliedUnlessRefused(t *testing.T) {
	for answer, want := range map[error]fault.Effect{errNoOrder: fault.MayHaveApplied, fault.NotApplied(errBusy): fault.CallNotApplied} {
		inBubble(t, answer.Error(), func(r *rig) {
			h := r.serve(script(answer))
			r.equal("effect", r.verdict(h.guarded(guard.Policy{}).call(r.Context(), upload)).Effect, want)
			r.ran(h, 1)
		})
	}
}

func TestAMessageThatCannotBeSentEndsTheStreamWithoutBlame(t *testing.T) {
	for _, method := range []string{watch, chat} {
		inBubble(t, method, func(r *rig) {
			conn := r.plain(hang).guarded(guard.Policy{})
			stream, received := conn.open(r.Context(), method), make(chan error)
			go func() { received <- stream.RecvMsg(new(text)) }()
			synctest.Wait()
			err := stream.SendMsg(wrapperspb.String("\xff"))
			r.equal("code", status.Code(err), codes.Internal)
			r.equal("received", <-received, err)
			r.equal("host", conn.health(), guard.HostStats{})
		})
	}
}

func TestAStreamThatFailsReleasesABlockedSender(t *testing.T) {
	inBubble(t, "", func(r *rig) {
		stream, sent := r.serve(ticks(1, errNoOrder)).guarded(guard.Policy{}).open(r.Context(), chat), make(chan error)
		go func() {
			var err error
			for err == nil {
				err = stream.SendMsg(wrapperspb.String(strings.Repeat("x", 1<<16)))
			}
			sent <- err
		}()
		_, err := readAll(stream, nil)
		r.equal("code", status.Code(err), codes.NotFound)
		r.equal("the sender's error", <-sent, io.EOF)
	})
}

func TestSendAndRecvMayRunAtOnce(t *testing.T) {
	inBubble(t, "both ways", func(r *rig) {
		conn := r.serve(echo).guarded(guard.Policy{})
		var all sync.WaitGroup
		for range 8 {
			stream := conn.open(r.Context(), chat)
			all.Go(func() {
				for range 100 {
					r.matches(stream.SendMsg(new(text)), nil)
				}
				r.matches(stream.CloseSend(), nil)
			})
			all.Go(func() { r.equal("messages", len(must(readAll(stream, nil))), 100) })
		}
		all.Wait()
	})
	inBubble(t, "across a retry", func(r *rig) {
		retried := failOnceThenEcho()
		stream := r.serve(func(ctx context.Context, s grpc.ServerStream) error {
			time.Sleep(ms)
			return retried(ctx, s)
		}).guarded(guard.Policy{}).open(r.Context(), watch)
		go func() { r.matches(stream.SendMsg(wrapperspb.String("a")), nil) }()
		r.equal("messages", must(readAll(stream, nil)), []string{"a"})
	})
}
