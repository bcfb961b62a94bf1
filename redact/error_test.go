package redact

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"strings"
	"testing"
)

func TestBotTokenInURLPathIsMaskedInTransportError(t *testing.T) {
	register(t, "plain-registered")
	err := &url.Error{Op: "Post", URL: "https://api.telegram.org/bot" + botToken + "/plain-registered/send", Err: context.Canceled}
	want := expected(`Post "https://api.telegram.org/bot«»/«»/send": context canceled`)
	if got := Error(err).Error(); got != want {
		t.Errorf("got %s", got)
	}
}

func TestQueryValuesAreMaskedInNestedURLErrors(t *testing.T) {
	const address = "https://maps.example.com/v1?q=Main+St&sig=abc"
	inner := &url.Error{Op: "Get", URL: address, Err: context.DeadlineExceeded}
	err := Error(&url.Error{Op: "Get", URL: address, Err: fmt.Errorf("giving up after 3 attempts: %w", inner)})
	get := expected(`Get "https://maps.example.com/v1?q=«»&sig=«»": `)
	if want := get + "giving up after 3 attempts: " + get + "context deadline exceeded"; err.Error() != want {
		t.Errorf("got %s", err)
	}
}

func TestUnparseableURLLosesEveryOccurrenceOfItsPassword(t *testing.T) {
	for sign := range strings.SplitSeq(` /?#%^|"<[\{`+"`\n", "") {
		_, err := url.Parse("postgres://app:Zq" + sign + "Xj7wK@db:5432/shop")
		if err == nil {
			t.Fatalf("a password with %q parsed", sign)
		}
		got := Error(fmt.Errorf("connect: %w", errors.Join(err, err))).Error()
		if strings.Contains(got, "Zq") || strings.Contains(got, "Xj") || !strings.Contains(got, "invalid") {
			t.Errorf("with %q: %s", sign, got)
		}
	}
}

func TestErrorKeepsJoinedChainReachable(t *testing.T) {
	cause := &url.Error{Op: "Get", URL: "/?k=hunter2", Err: context.Canceled}
	err := Error(errors.Join(cause, errors.New("cleanup: password=hunter2")))
	if found, _ := errors.AsType[*url.Error](err); found != cause || !errors.Is(err, context.Canceled) {
		t.Error("the chain is out of reach")
	}
	assertNeverPrinted(t, err, "hunter2")
}

func TestErrorOfNilOrBrokenError(t *testing.T) {
	if err := Error(nil); err != nil {
		t.Errorf("got %v", err)
	}
	if got := Error((*brokenError)(nil)).Error(); got != "<nil>" {
		t.Errorf("got %s", got)
	}
}

func TestDiagnosticShowsTextOnlyToItsOwner(t *testing.T) {
	d := Diagnose(errors.New("query orders: password=hunter2 \x00\xff"))
	const want = "query orders: password=" + mask + " \uFFFD\uFFFD"
	assertNeverPrinted(t, d, "orders")
	if asJSON, err := json.Marshal(d); err != nil || string(asJSON) != `"[DIAGNOSTIC]"` {
		t.Errorf("JSON %s, error %v", asJSON, err)
	}
	stored, err := d.Value()
	if err != nil || stored != want || d.ForOwner() != want || slog.AnyValue(d).Resolve().String() != want {
		t.Errorf("stored %q, error %v, text %q", stored, err, d.ForOwner())
	}
	if Diagnose(nil) != (Diagnostic{}) {
		t.Error("no error gave a diagnostic")
	}
}

func TestDiagnosticScansTextColumns(t *testing.T) {
	var d Diagnostic
	for _, c := range []struct {
		column any
		want   string
	}{{"token=abc", "token=" + mask}, {[]byte("timeout"), "timeout"}, {nil, ""}} {
		if err := d.Scan(c.column); err != nil || d.ForOwner() != c.want {
			t.Errorf("%v gave %q, error %v", c.column, d.ForOwner(), err)
		}
	}
	if err := d.Scan(int64(1)); err == nil || !strings.Contains(err.Error(), "int64") {
		t.Errorf("error: %v", err)
	}
}
