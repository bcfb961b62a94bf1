package staunchhttp_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"reflect"
	"strings"
	"testing"

	"github.com/staunch/staunch"
	"github.com/staunch/staunch/chaos"
	"github.com/staunch/staunch/fault"
	"github.com/staunch/staunch/guard"
	"github.com/staunch/staunch/internal/testkit"
	"github.com/staunch/staunch/staunchhttp"
)

func TestEachAnswerOfADependencyHasItsVerdict(t *testing.T) {
	const unknown, notApplied = fault.MayHaveApplied, fault.CallNotApplied
	type row struct {
		name        string
		answer      chaos.Fault
		gets, posts int
		effect      fault.Effect
		health      fault.Health
		status      int // at our own boundary
	}
	rows := []row{
		{"refusal", chaos.Status(503).WithHeader("Request-Applied", "no"), 3, 3, notApplied, fault.Uncounted, 503},
		{"key in progress", clientProblem(409, `{"retryable":true}`), 3, 1, unknown, fault.Uncounted, 503},
		{"408", chaos.Status(408), 3, 1, unknown, fault.Uncounted, 504},
		{"425", chaos.Status(425), 3, 1, unknown, fault.Uncounted, 503},
		{"429", chaos.Status(429), 3, 1, unknown, fault.Uncounted, 503},
		{"499", chaos.Status(499), 3, 1, unknown, fault.Uncounted, 503},
		{"500", chaos.Status(500), 3, 1, unknown, fault.Failing, 502},
		{"502", chaos.Status(502), 3, 1, unknown, fault.Failing, 502},
		{"503", chaos.Status(503), 3, 1, unknown, fault.Failing, 503},
		{"504", chaos.Status(504), 3, 1, unknown, fault.Failing, 504},
		{"timeout", chaos.Hang(), 3, 1, unknown, fault.Failing, 504},
		{"reset", chaos.Reset(), 3, 1, unknown, fault.Failing, 502},
		{"not retryable", clientProblem(500, `{"retryable":false}`), 1, 1, unknown, fault.Failing, 502},
		{"retried below", chaos.Status(503).WithHeader("X-Should-Retry", "false"), 1, 1, unknown, fault.Uncounted, 503},
		{"replayed", chaos.Status(500).WithHeader("Idempotent-Replayed", "true"), 1, 1, unknown, fault.Uncounted, 502},
	}
	for _, status := range []int{400, 401, 403, 404, 409, 416, 422, 501} {
		rows = append(rows, row{fmt.Sprint(status), chaos.Status(status), 1, 1, notApplied, fault.Healthy, 500})
	}
	for _, row := range rows {
		t.Run(row.name, func(t *testing.T) {
			dependencyTestBoth(t, guard.Policy{}, func(t *testing.T, d *dependency) {
				d.script.Set(row.answer.Forever())
				_, _ = d.get()
				clientWant(t, "GETs", d.script.Calls(), row.gets)
				_, err := d.post()
				clientWant(t, "POSTs", d.script.Calls()-row.gets, row.posts)

				v, calls := clientVerdict(err), d.script.Calls()
				clientWant(t, "effect", v.Effect, row.effect)
				clientWant(t, "status", v.Status, row.status)
				clientWant(t, "unmapped", v.Unmapped, row.status == 500)
				counted := map[fault.Health]guard.HostStats{fault.Healthy: {Calls: calls}, fault.Failing: {Calls: calls, Failures: calls}}
				clientWant(t, "breaker", d.guard.Stats().Hosts["dependency.invalid"], counted[row.health])
			})
		})
	}
}

func TestAnUnknownEffectOutlastsLaterRefusals(t *testing.T) {
	for _, last := range []chaos.Fault{chaos.Status(503).WithHeader("Request-Applied", "no"), chaos.Status(404)} {
		dependencyTest(t, guard.Policy{HonoursKeys: true}, func(t *testing.T, d *dependency) {
			d.script.Set(chaos.LoseResponse(), last.Forever())
			_, err := d.post("Idempotency-Key", "k")
			clientWant(t, "failed", err != nil, true)
			clientWant(t, "effect", clientVerdict(err).Effect, fault.MayHaveApplied)
		})
	}
}

func TestARedirectedWriteMayHaveBeenApplied(t *testing.T) {
	redirect := chaos.Status(303).WithHeader("Location", "/receipt")
	for name, faults := range map[string][]chaos.Fault{
		"404":           {redirect, chaos.Status(404)},
		"two redirects": {redirect, redirect, chaos.Status(404)},
		"refused":       {redirect, chaos.Refuse().Forever()},
		"307, refused":  {chaos.Status(307).WithHeader("Location", "/there"), chaos.Refuse().Forever()},
	} {
		t.Run(name, func(t *testing.T) {
			dependencyTest(t, guard.Policy{}, func(t *testing.T, d *dependency) {
				d.over(chaos.Transport(chaos.NewScript(faults...), d.base))
				_, err := d.post()
				clientWant(t, "failed", err != nil, true)
				clientWant(t, "effect after a POST", clientVerdict(err).Effect, fault.MayHaveApplied)

				d.over(chaos.Transport(chaos.NewScript(faults...), d.base))
				_, err = d.get()
				clientWant(t, "effect after a GET", clientVerdict(err).Effect, fault.CallNotApplied)
			})
		})
	}
	dependencyTest(t, guard.Policy{}, func(t *testing.T, d *dependency) {
		d.script.Set(redirect, chaos.Status(404))
		_, err := clientCall(&http.Client{Transport: d.base}, d.request("POST", "/", nil))
		clientWantVerdict(t, err, "internal", fault.MayHaveApplied)

		d.script.Set(chaos.Status(307).WithHeader("Location", "/there"))
		_, err = d.post()
		clientWantError(t, err, nil)
		clientWant(t, "body after a 307", d.requests()[3].body, "pay")
	})
}

func TestADependencysAnswerStopsAtOurBoundary(t *testing.T) {
	for _, answer := range []chaos.Fault{
		clientProblem(401, `{"code":"their_code","detail":"password=hunter2"}`),
		clientProblem(503, `{"code":"their_code","detail":"password=hunter2"}`).WithHeader("Request-Applied", "no"),
	} {
		dependencyTest(t, guard.Policy{}, func(t *testing.T, d *dependency) {
			d.script.Set(answer.Forever())
			var log testkit.Log
			svc, err := staunch.New(staunch.Config{Name: "shop", Logger: log.Logger()})
			clientWantError(t, err, nil)
			w := clientServe(svc, d.request("POST", "/", nil), func(_ http.ResponseWriter, r *http.Request) error {
				_, err := clientCall(d.Client, d.request("POST", "/?signature=s3cr3t", nil).WithContext(r.Context()))
				return err
			})
			clientWant(t, "a 5xx", w.Code >= 500, true)
			clientWant(t, "Request-Applied", w.Header().Get("Request-Applied"), "")
			clientWant(t, "their code is public", strings.Contains(w.Body.String(), "their_code"), false)
			clientWant(t, "their code is logged", strings.Contains(log.String(), "their_code"), true)
			clientWant(t, "a secret is logged", strings.Contains(log.String(), "hunter2") || strings.Contains(log.String(), "s3cr3t"), false)
		})
	}
}

func TestOurOwnServersRefusalIsRetriedAndItsProblemRead(t *testing.T) {
	dependencyTestBoth(t, guard.Policy{}, func(t *testing.T, d *dependency) {
		svc, err := staunch.New(staunch.Config{Name: "payments", Logger: new(testkit.Log).Logger()})
		clientWantError(t, err, nil)
		fields := fault.Fields{{Path: "cents", Code: "required", Message: "Give an amount."}}
		d.handler = staunchhttp.Server(svc, staunchhttp.HandlerFunc(func(http.ResponseWriter, *http.Request) error {
			if d.runs.Load() == 1 {
				return fault.NotApplied(fault.Transient(errors.New("busy")))
			}
			return fields.Err()
		}), nil).ServeHTTP
		_, err = d.post("X-Request-Id", "r1")
		answer, ok := errors.AsType[*fault.AnswerError](err)
		if !ok || answer.Code != "invalid_argument" || answer.RequestID != "r1" || !reflect.DeepEqual(answer.Fields, fields) {
			t.Errorf("got %#v", answer)
		}
		clientWantVerdict(t, err, "internal", fault.CallNotApplied)
	})
}

func TestCheckReadsWhatItCanOfAProblem(t *testing.T) {
	for document, want := range map[string]fault.AnswerError{
		`{"code":"c","kind":"aborted","detail":"d","title":"t","request_id":"r","retryable":true,"data":{"a":"1","b":2},"errors":[{"field":"f","code":"k","detail":"m"}]}`: {
			Code: "c", Kind: fault.Aborted, Message: "d", RequestID: "r", Transient: true,
			Data: map[string]string{"a": "1", "b": "2"}, Fields: fault.Fields{{Path: "f", Code: "k", Message: "m"}},
		},
		`{"code":7,"type":"urn:t","kind":5,"detail":{},"title":"t","status":"x","retryable":"true","data":[],"errors":{}}`: {Code: "urn:t", Kind: fault.InvalidArgument, Message: "t"},

		`{"type":"about:blank","kind":"new","retryable":null}`: {Kind: fault.InvalidArgument},
		`{"errors":[1,null,{"pointer":"#/a","message":"m"}]}`:  {Kind: fault.InvalidArgument, Fields: fault.Fields{{Path: "#/a", Message: "m"}}},
		`{"code":`: {Kind: fault.InvalidArgument, Body: []byte(`{"code":`)},
		`null`:     {Kind: fault.InvalidArgument, Body: []byte(`null`)},
	} {
		body := &clientBody{Reader: strings.NewReader(document)}
		err := staunchhttp.Check(&http.Response{StatusCode: 400, Body: body, Header: http.Header{"Content-Type": {"Application/Problem+JSON; charset=utf-8"}}})
		want.Status = 400
		if got, _ := errors.AsType[*fault.AnswerError](err); !reflect.DeepEqual(got, &want) {
			t.Errorf("%s:\ngot  %#v\nwant %#v", document, got, &want)
		}
		clientWant(t, "closes", body.closes.Load(), 1)
	}
}

func TestCheckLeavesASuccessAloneAndBoundsAnError(t *testing.T) {
	source := strings.NewReader(strings.Repeat("x", 1<<20))
	clientWantError(t, staunchhttp.Check(&http.Response{StatusCode: 304, Body: io.NopCloser(source)}), nil)
	clientWant(t, "unread", source.Len(), 1<<20)
	clientWantVerdict(t, staunchhttp.Check(&http.Response{StatusCode: 500, Body: io.NopCloser(source)}), "dependency_failed", fault.MayHaveApplied)
	clientWant(t, "unread", source.Len(), 1<<20-64<<10)
}
