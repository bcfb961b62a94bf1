package fault_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/staunch/staunch/fault"
)

func TestAKindGivesItsDefaults(t *testing.T) {
	for kind, want := range map[fault.Kind]string{
		fault.InvalidArgument: "outcome 400", fault.OutOfRange: "outcome 400", fault.NotFound: "outcome 404",
		fault.AlreadyExists: "outcome 409", fault.FailedPrecondition: "outcome 409", fault.Aborted: "outcome transient 409",
		fault.Unauthenticated: "outcome 401", fault.PermissionDenied: "outcome 403",
		fault.ResourceExhausted: "outcome transient 429", fault.Unimplemented: "outcome 501",
		fault.Unavailable: "failure transient 503", fault.DeadlineExceeded: "failure transient 504",
		fault.Internal: "bug 500", fault.Unknown: "bug 500", fault.DataLoss: "bug 500",
		fault.Canceled: "cancelled uncounted 499",
	} {
		v := mustCatalog(fault.Is(errStrange, fault.Entry{Code: "code", Kind: kind})).Classify(t.Context(), errStrange)
		if got := fmt.Sprint(brief(v), " ", v.Status); got != "code "+want || v.Kind != kind || v.Message == "" {
			t.Errorf("%s: got %q, %+v; want %q", kind, got, v, want)
		}
		var parsed fault.Kind
		if name, _ := kind.MarshalText(); parsed.UnmarshalText(name) != nil || parsed != kind {
			t.Errorf("%s came back from text as %s", kind, parsed)
		}
	}
	if new(fault.Kind).UnmarshalText([]byte("nonsense")) == nil || fault.Kind(99).String() != "kind(99)" {
		t.Error("an unknown kind passed for a known one")
	}
}

func TestAnEntryOverridesStatusAndTransience(t *testing.T) {
	c := mustCatalog(
		fault.Is(errMissing, fault.Entry{Code: "not_yet", Kind: fault.NotFound, Transient: true, Status: 425}),
		fault.Is(errBusy, fault.Entry{Code: "quota", Kind: fault.ResourceExhausted, Permanent: true}))
	if v := c.Classify(t.Context(), errMissing); !v.Transient || v.Status != 425 {
		t.Errorf("got %+v", v)
	}
	if v := c.Classify(t.Context(), errBusy); v.Transient {
		t.Errorf("got %+v", v)
	}
}

func TestACatalogReportsEveryProblemAtOnce(t *testing.T) {
	entry := func(code string) fault.Entry { return fault.Entry{Code: code, Kind: fault.NotFound} }
	fresh := func(e fault.Entry) fault.Rule { return fault.Is(errors.New("fresh"), e) }
	table := []struct {
		rule fault.Rule
		want string
	}{
		{fault.Is(errMissing, entry("first")), ""},
		{fault.As[net.Error](entry("any_net"), nil), ""},
		{fresh(entry("first")), "same code"},
		{fault.Is(errMissing, entry("again")), "never match"},
		{fault.As[*net.OpError](entry("op_error"), nil), "never match"},
		{fault.Is(errReset, entry("reset")), "never match"},
		{fresh(entry("")), "must look like"},
		{fresh(entry("ab")), "must look like"},
		{fresh(entry("Not-Found")), "must look like"},
		{fresh(entry("trailing_")), "must look like"},
		{fresh(entry(strings.Repeat("a", 64))), "must look like"},
		{fresh(entry("timeout")), "built in"},
		{fresh(fault.Entry{Code: "no_kind"}), "needs a Kind"},
		{fresh(fault.Entry{Code: "odd_kind", Kind: 17}), "needs a Kind"},
		{fresh(fault.Entry{Code: "fine", Kind: fault.NotFound, Status: 200}), "not an error status"},
		{fresh(fault.Entry{Code: "flaky_bug", Kind: fault.Internal, Transient: true}), "cannot be Transient"},
		{fresh(fault.Entry{Code: "torn", Kind: fault.Aborted, Transient: true, Permanent: true}), "both"},
		{fault.Is(nil, entry("nothing")), "is nil"},
		{fault.Is(listError{}, entry("list")), "cannot be compared"},
	}
	var rules []fault.Rule
	for _, tc := range table {
		rules = append(rules, tc.rule)
	}
	c, err := fault.NewCatalog(fault.Config{Rules: rules})
	if c != nil || err == nil {
		t.Fatalf("got %v, %v", c, err)
	}
	for i, tc := range table {
		if found := regexp.MustCompile(fmt.Sprintf("rule %d .*%s", i+1, tc.want)).MatchString(err.Error()); found != (tc.want != "") {
			t.Errorf("rule %d: want %q in:\n%v", i+1, tc.want, err)
		}
	}
}

func TestRewordingABuiltInCodeTouchesNoOther(t *testing.T) {
	c := mustCatalog(
		fault.Is(errStrange, fault.Entry{Code: "timeout", Kind: fault.DeadlineExceeded, Message: "Too slow."}),
		fault.Is(errBusy, fault.Entry{Code: "slow_search", Kind: fault.DeadlineExceeded}))
	reworded := func(c *fault.Catalog, err error) bool { return c.Classify(t.Context(), err).Message == "Too slow." }
	if !reworded(c, context.DeadlineExceeded) || reworded(c, errBusy) || reworded(nil, context.DeadlineExceeded) {
		t.Error("the wording belongs to that code in that catalog")
	}
}

func TestOnlyTheDetailOfATypeIsPublic(t *testing.T) {
	c := mustCatalog(fault.As(fault.Entry{Code: "limit", Kind: fault.ResourceExhausted}, func(e *fundsError) fault.Detail {
		return fault.Detail{Message: "Left " + e.available + ", password=hunter22", Data: map[string]string{"left": e.available}, RetryAfter: time.Second}
	}))
	v := c.Classify(t.Context(), wrap(&fundsError{available: "3"}))
	if v.Message != "Left 3, password=[REDACTED]" || v.Data["left"] != "3" || v.RetryAfter != time.Second {
		t.Errorf("got %+v", v)
	}
}

func TestFileErrorsAreBugsUnlessOptedIn(t *testing.T) {
	_, err := os.Open(filepath.Join(t.TempDir(), "absent"))
	cases{"by default": {err, unmapped}}.run(t, t.Context())
	if v := mustCatalog(fault.FileRules()...).Classify(t.Context(), err); v.Status != 404 {
		t.Errorf("got %+v", v)
	}
}

func TestNilIsSuccess(t *testing.T) {
	if v := classify(nil); !reflect.DeepEqual(v, fault.Verdict{}) {
		t.Errorf("got %+v", v)
	}
}
