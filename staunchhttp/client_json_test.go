package staunchhttp_test

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/staunch/staunch/chaos"
	"github.com/staunch/staunch/fault"
	"github.com/staunch/staunch/guard"
	"github.com/staunch/staunch/staunchhttp"
)

func TestCallJSONSendsAndDecodes(t *testing.T) {
	dependencyTest(t, guard.Policy{}, func(t *testing.T, d *dependency) {
		d.handler = func(w http.ResponseWriter, r *http.Request) {
			fmt.Fprintf(w, `"%s %s %s"`, r.Method, r.Header.Get("Content-Type"), r.Header.Get("Accept"))
		}
		for want, request := range map[string]staunchhttp.Request{
			"GET  application/json, application/problem+json":                  {},
			"POST application/json application/json, application/problem+json": {Body: 1},
			"PATCH a/b c/d": {Method: "PATCH", Body: 1, Header: http.Header{"content-type": {"a/b"}, "accept": {"c/d"}}},
		} {
			request.URL = dependencyURL
			got, err := staunchhttp.CallJSON[string](t.Context(), d.Client, request)
			clientWantError(t, err, nil)
			clientWant(t, "result", got, want)
		}
	})
}

func TestCallJSONJudgesTheResponse(t *testing.T) {
	for name, row := range map[string]struct {
		answer chaos.Fault
		code   string
	}{
		"no content": {chaos.Status(204), ""},
		"empty":      {chaos.Status(200), "dependency_failed"},
		"half right": {chaos.Status(200).WithBody(`[1,"two"]`), "dependency_failed"},
		"too large":  {chaos.Status(200).WithBody("[]" + strings.Repeat(" ", 10<<20)), "dependency_failed"},
		"redirect":   {chaos.Status(300).WithBody("[]"), "dependency_failed"},
		"cut short":  {chaos.CutBody(1), "network_failure"},
		"503":        {chaos.Status(503), "dependency_unavailable"},
	} {
		t.Run(name, func(t *testing.T) {
			dependencyTest(t, guard.Policy{}, func(t *testing.T, d *dependency) {
				d.script.Set(row.answer.Forever())
				for _, client := range []*http.Client{d.Client, {Transport: d.base}} {
					got, err := staunchhttp.CallJSON[[]int](t.Context(), client, staunchhttp.Request{URL: dependencyURL, Body: 1})
					clientWantVerdict(t, err, row.code, fault.MayHaveApplied)
					clientWant(t, "items", len(got), 0)
				}
				clientWant(t, "calls", d.script.Calls(), 2)
			})
		})
	}
}

func TestCallJSONRetriesAReadThatIsCutShort(t *testing.T) {
	dependencyTestBoth(t, guard.Policy{}, func(t *testing.T, d *dependency) {
		d.script.Set(chaos.CutBody(1))
		_, err := staunchhttp.CallJSON[struct{}](t.Context(), d.Client, staunchhttp.Request{URL: dependencyURL})
		clientWantError(t, err, nil)
		clientWant(t, "calls", d.script.Calls(), 2)
	})
}

func TestCallJSONCanBeALongTransfer(t *testing.T) {
	dependencyTest(t, guard.Policy{}, func(t *testing.T, d *dependency) {
		d.handler = dependencyDrip(200, "application/json", time.Minute)
		got, err := staunchhttp.CallJSON[int](staunchhttp.LongTransfer(t.Context()), d.Client, staunchhttp.Request{URL: dependencyURL})
		clientWantError(t, err, nil)
		clientWant(t, "result", got, 11)
	})
}

func TestCallJSONKeepsSecretsOutOfItsErrors(t *testing.T) {
	const token = "123456789:AAHdqTcvCH1vGWJxfSeofSAs0K5PALDsaw1"
	const address = "http://alice:hunter2@dependency.invalid/bot" + token + "/send?sig=s3cr3t"
	for name, row := range map[string]struct {
		request staunchhttp.Request
		answer  chaos.Fault
		code    string
	}{
		"reset":        {staunchhttp.Request{URL: address}, chaos.Reset(), "network_failure"},
		"503":          {staunchhttp.Request{URL: address}, chaos.Status(503).WithBody("password=hunter2"), "dependency_unavailable"},
		"nested URL":   {staunchhttp.Request{URL: address}, chaos.Error(&url.Error{Op: "Get", URL: "http://idp.invalid?code=s3cr3t", Err: context.DeadlineExceeded}), "timeout"},
		"bad redirect": {staunchhttp.Request{URL: address}, chaos.Status(302).WithHeader("Location", "http://x.invalid/%zz?sig=s3cr3t"), "internal"},
		"bad URL":      {staunchhttp.Request{URL: "http://bob:hunter2%@dependency.invalid"}, chaos.Pass(), "internal"},
		"bad body":     {staunchhttp.Request{URL: address, Body: func() {}}, chaos.Pass(), "internal"},
	} {
		t.Run(name, func(t *testing.T) {
			dependencyTest(t, guard.Policy{}, func(t *testing.T, d *dependency) {
				d.over(chaos.Transport(chaos.NewScript(row.answer.Forever()), d.base))
				_, err := staunchhttp.CallJSON[int](t.Context(), d.Client, row.request)
				clientWant(t, "code", clientVerdict(err).Code, row.code)
				for _, secret := range []string{"alice", "hunter2", "s3cr3t", token[10:]} {
					if strings.Contains(fmt.Sprint(err), secret) {
						t.Errorf("%q is in %v", secret, err)
					}
				}
			})
		})
	}
}
