package staunchgrpc_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"testing"
	"time"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"github.com/staunch/staunch/fault"
	"github.com/staunch/staunch/staunchgrpc"
)

func wrap(err error) error { return fmt.Errorf("internal text: %w", err) }

func waitFor(code codes.Code, wait time.Duration) error {
	return must(status.New(code, "internal text").WithDetails(&errdetails.RetryInfo{RetryDelay: durationpb.New(wait)})).Err()
}

func TestOnlyTheCatalogsViewReachesTheWire(t *testing.T) {
	for name, c := range map[string]struct {
		err           error
		code          codes.Code
		reason, level string
	}{
		"a domain error":       {wrap(errNoOrder), codes.NotFound, "ORDER_NOT_FOUND", "DEBUG"},
		"a typed error":        {wrap(&detailedError{}), codes.FailedPrecondition, "INSUFFICIENT_FUNDS", "DEBUG"},
		"an unmapped error":    {wrap(errors.New("postgres://app:" + secret + "@db/shop")), codes.Internal, "INTERNAL", "ERROR"},
		"a nil pointer":        {(*fs.PathError)(nil), codes.Internal, "INTERNAL", "ERROR"},
		"a join with a bug":    {errors.Join(errNoOrder, errors.New("internal text")), codes.Internal, "INTERNAL", "ERROR"},
		"a timeout":            {wrap(context.DeadlineExceeded), codes.DeadlineExceeded, "TIMEOUT", "ERROR"},
		"our own cancellation": {wrap(context.Canceled), codes.Internal, "INTERNAL", "ERROR"},
		"a bare status":        {status.Error(codes.NotFound, "internal text"), codes.NotFound, "NOT_FOUND", "DEBUG"},
		"a bare failure":       {waitFor(codes.Unavailable, time.Hour), codes.Unavailable, "UNAVAILABLE", "ERROR"},
		"a bare unknown code":  {status.Error(99, "internal text"), codes.Unavailable, "DEPENDENCY_FAILED", "ERROR"},
		"a status with a rule": {errRetired, codes.FailedPrecondition, "RETIRED", "DEBUG"},
		"a wrapped status":     {wrap(status.Error(codes.NotFound, "internal text")), codes.Internal, "INTERNAL", "ERROR"},
		"a wrapped outage":     {wrap(errDown), codes.Unavailable, "DEPENDENCY_UNAVAILABLE", "ERROR"},
		"a wrapped deadline":   {wrap(status.Error(codes.DeadlineExceeded, "")), codes.DeadlineExceeded, "TIMEOUT", "ERROR"},
		"a wrapped cancel":     {wrap(status.Error(codes.Canceled, "")), codes.Internal, "INTERNAL", "ERROR"},
		"an abort with OK":     {staunchgrpc.Abort(codes.OK, "internal text"), codes.Internal, "INTERNAL", "ERROR"},
		"an abort and a bug":   {errors.Join(staunchgrpc.Abort(codes.Internal, "internal text"), errors.New("x")), codes.Internal, "INTERNAL", "ERROR"},
		"a translated abort":   {fmt.Errorf("%w: %w", errNoOrder, staunchgrpc.Abort(codes.NotFound, "")), codes.NotFound, "ORDER_NOT_FOUND", "DEBUG"},
	} {
		eachShape(t, name, pay, export, func(r *rig, method string) {
			var trailer metadata.MD
			err := r.serve(script(c.err)).dial().call(r.Context(), method, grpc.Trailer(&trailer))
			r.equal("code", status.Code(err), c.code)
			r.equal("reason", detail[*errdetails.ErrorInfo](err).GetReason(), c.reason)
			r.equal("domain", detail[*errdetails.ErrorInfo](err).GetDomain(), "shop")
			r.equal("wait", detail[*errdetails.RetryInfo](err).GetRetryDelay().AsDuration(), time.Duration(0))
			r.equal("logged", r.levels(), c.level)
			r.equal("id", detail[*errdetails.RequestInfo](err).GetRequestId(), r.log.Where("operation", method)[0].Text("request_id"))
			wire := fmt.Sprint(err, trailer)
			r.equal("leaked", strings.Contains(wire, "internal text") || strings.Contains(wire+r.log.String(), secret), false)
		})
	}
}

func TestAPanicIsANeutralInternalWithAnID(t *testing.T) {
	eachShape(t, "", pay, export, func(r *rig, method string) {
		err := r.serve(func(context.Context, grpc.ServerStream) error { panic("password=" + secret) }).dial().call(r.Context(), method)
		r.equal("error", err.Error(), "rpc error: code = Internal desc = Something went wrong on our side.")
		r.equal("logged", r.levels(), "ERROR")
		record := r.log.Where("request_id", detail[*errdetails.RequestInfo](err).GetRequestId())[0]
		r.equal("stack", strings.Contains(record.Text("stack"), "server_test.go"), true)
		r.equal("leaked", strings.Contains(r.log.String(), secret), false)
	})
}

func TestADeliberateStatusPassesUnchanged(t *testing.T) {
	help := &errdetails.Help{Links: []*errdetails.Help_Link{{Description: "paging"}}}
	for _, code := range []codes.Code{codes.Canceled, codes.OutOfRange, codes.Unavailable, codes.Internal} {
		want, abort := must(status.New(code, "page 9 of 3").WithDetails(help)), staunchgrpc.Abort(code, "page 9 of 3", help)
		for name, c := range map[string]struct {
			err   error
			trust bool
		}{"abort": {abort, false}, "wrapped abort": {wrap(abort), false}, "trusted abort": {abort, true}, "trusted status": {want.Err(), true}} {
			eachShape(t, name+" "+code.String(), pay, export, func(r *rig, method string) {
				err := r.serveWith(&staunchgrpc.Options{TrustStatuses: c.trust}, script(c.err)).dial().call(r.Context(), method)
				r.equal("unchanged", proto.Equal(status.Convert(err).Proto(), want.Proto()), true)
				r.equal("logged", r.levels(), "DEBUG")
			})
		}
	}
}

func TestAnAbortMasksSecretsAndWorksWithoutOurServer(t *testing.T) {
	inBubble(t, "", func(r *rig) {
		abort := staunchgrpc.Abort(codes.OutOfRange, "bad password="+secret)
		err := r.plain(script(abort)).dial().call(r.Context(), pay)
		r.equal("code", status.Code(err), codes.OutOfRange)
		r.equal("leaked", strings.Contains(err.Error()+abort.Error(), secret), false)
		r.equal("HTTP status", r.verdict(abort).Status, 400)
	})
}

func TestADependencysStatusNeverPassesThrough(t *testing.T) {
	refusal := must(status.New(codes.InvalidArgument, "internal text").WithDetails(&errdetails.DebugInfo{Detail: "internal text"})).Err()
	for _, trust := range []bool{false, true} {
		for _, own := range []bool{false, true} {
			eachShape(t, fmt.Sprint("trust ", trust, " own client ", own), pay, export, func(r *rig, method string) {
				dependency := r.plain(withTrailer(script(refusal), "x-debug", "internal text"))
				guarded, unguarded := dependency.guarded(once), dependency.dial()
				var trailer metadata.MD
				err := r.serveWith(&staunchgrpc.Options{TrustStatuses: trust}, func(ctx context.Context, _ grpc.ServerStream) error {
					if own {
						return guarded.call(ctx, method)
					}
					return wrap(unguarded.call(ctx, method))
				}).dial().call(r.Context(), method, grpc.Trailer(&trailer))
				r.equal("code", status.Code(err), codes.Internal)
				r.equal("leaked", strings.Contains(fmt.Sprint(err, trailer), "internal text"), false)
				r.equal("logged", r.levels(), "ERROR")
				r.equal("unmapped", r.log.Where("level", "ERROR")[0]["unmapped"], true)
			})
		}
	}
}

func TestTheLanguageIsChosenForEachCall(t *testing.T) {
	for languages, want := range map[string][2]string{"": {"en", "No such order."}, "de, uk-UA;q=0.5": {"uk", "Такого замовлення немає."}, "ru": {"en", "No such order."}} {
		eachShape(t, languages, pay, export, func(r *rig, method string) {
			err := r.serve(script(errNoOrder)).guarded(once).call(r.sending("accept-language", languages), method)
			localized := detail[*errdetails.LocalizedMessage](err)
			r.equal("localized", [2]string{localized.GetLocale(), localized.GetMessage()}, want)
			r.equal("answer", answerIn(err).Message, want[1])
			r.equal("message", status.Convert(err).Message(), "No such order.")
		})
	}
}

func TestTheServersTimeoutBoundsUnaryCallsOnly(t *testing.T) {
	for name, c := range map[string]struct {
		method         string
		timeout, lasts time.Duration
		level          string
	}{
		"default": {pay, 0, time.Minute, "ERROR"}, "set": {pay, time.Second, time.Second, "ERROR"},
		"longer than the caller's": {pay, 2 * time.Hour, time.Hour, "DEBUG"},
		"unlimited":                {pay, staunchgrpc.Unlimited, time.Hour, "DEBUG"}, "stream": {export, 0, time.Hour, "DEBUG"},
	} {
		inBubble(t, name, func(r *rig) {
			start := time.Now()
			err := r.serveWith(&staunchgrpc.Options{Timeout: c.timeout}, hang).dial().call(r.within(time.Hour), c.method)
			r.equal("code", status.Code(err), codes.DeadlineExceeded)
			r.equal("lasted", time.Since(start), c.lasts)
			r.equal("logged", r.levels(), c.level)
		})
	}
}

func TestAStreamsOwnErrorsAreBlamedOnWhoeverCausedThem(t *testing.T) {
	late := func(then func(grpc.ServerStream) error) handler {
		return func(ctx context.Context, stream grpc.ServerStream) error {
			<-ctx.Done()
			return wrap(then(stream))
		}
	}
	read := func(_ context.Context, s grpc.ServerStream) error { return wrap(s.RecvMsg(new(text))) }
	for name, c := range map[string]struct {
		handle        handler
		request, code string
	}{
		"left during a read":   {read, "", "cancelled"},
		"left before a send":   {late(func(s grpc.ServerStream) error { return s.SendMsg(new(text)) }), "", "cancelled"},
		"left before a header": {late(func(s grpc.ServerStream) error { return s.SendHeader(nil) }), "", "cancelled"},
		"left during a call": {func(ctx context.Context, _ grpc.ServerStream) error {
			return status.FromContextError(hang(ctx, nil)).Err()
		}, "", "cancelled"},
		"sent too much":    {read, strings.Repeat("x", 2000), "invalid_argument"},
		"we cannot encode": {func(_ context.Context, s grpc.ServerStream) error { return s.SendMsg(wrapperspb.String("\xff")) }, "", "internal"},
	} {
		inBubble(t, name, func(r *rig) {
			conn := r.plain(c.handle, append(staunchgrpc.ServerOptions(r.svc, nil), grpc.MaxRecvMsgSize(1000))...).dial()
			if stream := conn.open(r.Context(), chat); c.request != "" {
				r.matches(stream.SendMsg(wrapperspb.String(c.request)), nil)
			}
			time.Sleep(time.Second)
			r.matches(conn.Close(), nil)
			r.levels()
			r.equal("code", r.log.Where("operation", chat)[0].Text("code"), c.code)
		})
	}
}

func TestTheTrailerSaysWhatAStatusCannot(t *testing.T) {
	for name, c := range map[string]struct {
		err  error
		want string
	}{
		"an outcome":        {errNoOrder, "[false] [] [unknown]"},
		"a wait":            {fault.RetryAfter(errBusy, 1500*time.Microsecond), "[true] [2] [unknown]"},
		"a refusal":         {fault.NotApplied(errBusy), "[true] [] [no]"},
		"a lasting refusal": {fault.NotApplied(errNoOrder), "[false] [] [unknown]"},
	} {
		eachShape(t, name, pay, export, func(r *rig, method string) {
			var md metadata.MD
			_ = r.serve(script(c.err)).dial().call(r.Context(), method, grpc.Trailer(&md))
			r.equal("trailer", fmt.Sprint(md["retryable"], md["grpc-retry-pushback-ms"], md["request-applied"]), c.want)
		})
	}
}

func TestMisuseIsCaughtAtStartUp(t *testing.T) {
	inBubble(t, "", func(r *rig) {
		for name, misuse := range map[string]func(){
			"no service": func() { staunchgrpc.ServerOptions(nil, nil) },
			"negative":   func() { staunchgrpc.ServerOptions(r.svc, &staunchgrpc.Options{Timeout: -time.Second}) },
			"no guard":   func() { staunchgrpc.DialOptions(nil) },
		} {
			func() {
				defer func() { r.equal(name, strings.HasPrefix(fmt.Sprint(recover()), "staunchgrpc: "), true) }()
				misuse()
			}()
		}
	})
}
