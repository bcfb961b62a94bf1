package redact

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"sync"
	"testing"
	"testing/slogtest"
	"time"
	"unicode/utf8"
)

func attrsOnly() *slog.HandlerOptions {
	return &slog.HandlerOptions{ReplaceAttr: func(groups []string, a slog.Attr) slog.Attr {
		if groups == nil && (a.Key == slog.TimeKey || a.Key == slog.LevelKey || a.Key == slog.MessageKey) {
			return slog.Attr{}
		}
		return a
	}}
}

// logged returns the JSON of one attribute's value after redaction.
func logged(key string, value any) string {
	var out bytes.Buffer
	slog.New(Handler(slog.NewJSONHandler(&out, attrsOnly()))).Info("", key, value)
	return strings.TrimSuffix(strings.TrimPrefix(out.String(), `{"`+key+`":`), "}\n")
}

type (
	valuer        func() slog.Value
	stringer      func() string
	jsonMarshaler func() ([]byte, error)
	textMarshaler func() ([]byte, error)
	brokenError   struct{ text *string }
	verboseError  struct{}
	apiToken      string
	selfEditing   struct{ Note string }
	guarded       struct {
		mu [1]sync.Mutex
		N  int
	}
	ring    struct{ Next *ring }
	common  struct{ Region, Token string }
	account struct {
		common
		*ring
		User     string `json:"user"`
		Password string `json:"p"`
		Skipped  string `json:"-"`
		Empty    string `json:",omitempty"`
		private  string
	}
)

func (f valuer) LogValue() slog.Value                { return f() }
func (f stringer) String() string                    { return f() }
func (f jsonMarshaler) MarshalJSON() ([]byte, error) { return f() }
func (f textMarshaler) MarshalText() ([]byte, error) { return f() }
func (e *brokenError) Error() string                 { return *e.text }
func (verboseError) Error() string                   { return "failed" }
func (verboseError) Format(f fmt.State, _ rune)      { fmt.Fprint(f, "password=hunter2") }

func (*selfEditing) LogValue() slog.Value { return slog.AnyValue(selfEditing{"edited"}) }

func (g *guarded) String() string {
	g.mu[0].Lock()
	defer g.mu[0].Unlock()
	return "a copy of the lock was taken"
}

func failToMarshal() ([]byte, error) { return nil, errors.New("bad token=hunter2") }

func TestHandlerConformsToSlog(t *testing.T) {
	var out bytes.Buffer
	slogtest.Run(t, func(*testing.T) slog.Handler {
		out.Reset()
		return Handler(slog.NewJSONHandler(&out, nil))
	}, func(t *testing.T) (line map[string]any) {
		if err := json.Unmarshal(out.Bytes(), &line); err != nil {
			t.Fatal(err)
		}
		return line
	})
}

func TestHandlerRedactsEveryKindOfValue(t *testing.T) {
	loop, selfMap := &ring{}, map[string]any{}
	loop.Next, selfMap["self"] = loop, selfMap
	shared := []int{1}
	group := valuer(func() slog.Value { return slog.GroupValue(slog.String("token", "x"), slog.Int("n", 1)) })
	for _, c := range []struct {
		key   string
		value any
		want  string // with * for the mask
	}{
		{"dsn", "redis://:hunter2@cache", `"redis://:*@cache"`},
		{"Password", "x", `"*"`},
		{"password", "", `""`},
		{"pin", 1234, `"*"`},
		{"has_token", true, `true`},
		{"token_count", 5, `5`},
		{"code", "not_found", `"not_found"`},
		{"idempotency_key", random36, `"` + random36 + `"`},
		{"key", random36, `"*"`},
		{"key", "user:42", `"user:42"`},
		{"key", []byte{1, 2}, `"*"`},
		{"credentials", slog.GroupValue(slog.String("a", "x")), `{"a":"*"}`},
		{"credentials", map[string]int{"a": 1}, `"*"`},
		{"session", map[string]any{"user": "ann", "otp": 12, "token": ""}, `{"otp":"*","token":"","user":"ann"}`},
		{"auth", errors.New("denied"), `"denied"`},
		{"v", nil, `null`},
		{"v", errors.Join(errors.New("a"), fmt.Errorf("b: %w", errors.New("token=x1"))), `"a\nb: token=*"`},
		{"v", []error{errors.New("token=x1"), nil}, `["token=*",null]`},
		{"v", group, `{"token":"*","n":1}`},
		{"v", []any{group, slog.IntValue(1), slog.String("token", "x")}, `[{"n":1,"token":"*"},1,{"token":"*"}]`},
		{"v", http.Header{"Cookie": {"a=b"}, "Accept": {"a"}}, `{"Accept":["a"],"Cookie":"*"}`},
		{"v", &account{common{"eu", "x"}, nil, "ann", "x", "x", "", "x"}, `{"Region":"eu","Token":"*","p":"*","user":"ann"}`},
		{"v", map[string]string{"name": "DB_PASSWORD", "value": "x"}, `{"name":"DB_PASSWORD","value":"*"}`},
		{"v", map[string]int{"a@example.com": 1, "b@example.com": 1}, `{"*@example.com":1,"*@example.com#1":1}`},
		{"v", map[int]any{1: uint(2), 2: 1.5, 3: false, 4: func() {}, 5: []int(nil), 6: map[int]int(nil)},
			`{"1":2,"2":1.5,"3":false,"4":"func()","5":null,"6":null}`},
		{"v", []string{"app", "--token", "x", "-v"}, `["app","--token","*","-v"]`},
		{"v", []any{NewSecret("x"), apiToken("x"), url.UserPassword("a", "x"), &http.Cookie{Name: "a", Value: "x"}}, `["*","*","*","*"]`},
		{"v", &url.URL{Scheme: "https", Host: "h", RawQuery: "a=x"}, `"https://h?a=*"`},
		{"v", url.URL{Scheme: "https", Host: "h", RawQuery: "a=x"}, `"https://h?a=*"`},
		{"v", struct{ U []url.URL }{[]url.URL{{Path: "/", RawQuery: "a=x"}}}, `{"U":["/?a=*"]}`},
		{"v", selfEditing{"x"}, `{"Note":"edited"}`},
		{"v", &selfEditing{"x"}, `{"Note":"edited"}`},
		{"v", &struct{ G [1]guarded }{[1]guarded{{N: 1}}}, `{"G":[{"N":1}]}`},
		{"v", []time.Time{{}}, `["0001-01-01T00:00:00Z"]`},
		{"v", [][2]string{{"Authorization", "x"}, {"Accept", "a"}}, `[["Authorization","*"],["Accept","a"]]`},
		{"v", []any{"user", "ann", "password", "x"}, `["user","ann","password","*"]`},
		{"v", []string{"id", "password", "email", "token", random36}, `["id","password","email","token","*"]`},
		{"v", []any{time.Second, netip.MustParseAddr("10.0.0.1")}, `[1000000000,"10.0.0.1"]`},
		{"v", []byte("token=x1"), `"token=*"`},
		{"v", []byte("ok"), `"b2s="`},
		{"v", json.RawMessage(`{"id":9007199254740993,"pin":1,"n":4111111111111111}`), `{"id":9007199254740993,"n":"*","pin":"*"}`},
		{"v", json.RawMessage(`{"token":"x1`), `"{\"token\":\"*"`},
		{"v", jsonMarshaler(failToMarshal), `"!ERROR:bad token=*"`},
		{"v", textMarshaler(failToMarshal), `"!ERROR:bad token=*"`},
		{"v", loop, `{"Next":"[CYCLE]"}`},
		{"v", selfMap, `{"self":"[CYCLE]"}`},
		{"v", [][]int{shared, shared}, `[[1],[1]]`},
		{"v", (*brokenError)(nil), `"<nil>"`},
		{"v", (*url.URL)(nil), `null`},
		{"v", &brokenError{}, `"[PANIC in a method of *redact.brokenError]"`},
		{"v", []any{stringer(nil), 1}, `["[PANIC in a method of redact.stringer]",1]`},
		{"v", jsonMarshaler(nil), `"[PANIC in a method of redact.jsonMarshaler]"`},
	} {
		if got := strings.ReplaceAll(logged(c.key, c.value), mask, "*"); got != c.want {
			t.Errorf("%s=%T\n got %s\nwant %s", c.key, c.value, got, c.want)
		}
	}
}

func TestHandlerRedactsMessageKeysAndBoundAttributes(t *testing.T) {
	var out bytes.Buffer
	logger := slog.New(Handler(slog.NewTextHandler(&out, nil)))
	members := []slog.Attr{slog.String("token", "hunter2")}
	logger.With("token", "hunter2").WithGroup("hunter2@example.com").Info("password=hunter2",
		"first", 1, "hunter2@example.com", 1, "g", slog.GroupValue(members...),
		"err", verboseError{}, "v", account{private: "hunter2"})
	logger.WithGroup("credentials").WithGroup("db").With("a", "hunter2").Info("", "b", "hunter2")
	if got := out.String(); strings.Contains(got, "hunter2") || !strings.Contains(got, "first=1") {
		t.Errorf("logged %s", got)
	}
	if members[0].Value.String() != "hunter2" {
		t.Error("the caller's group was changed")
	}
}

func TestHandlerBoundsDepthAndSize(t *testing.T) {
	var endless valuer
	endless = func() slog.Value { return slog.GroupValue(slog.Any("a", endless), slog.Any("b", endless)) }
	var deep, pointers any
	for range 100 {
		previous := pointers
		deep, pointers = []any{deep}, &previous
	}
	wide := map[int]string{}
	for i := range 1000 {
		wide[i] = strings.Repeat("x", 1000)
	}
	for i, c := range []struct {
		value any
		note  string
	}{
		{endless, depthNote}, {[]any{endless}, truncationNote}, {deep, depthNote}, {pointers, depthNote},
		{make([]int, 1e6), truncationNote}, {wide, truncationNote},
	} {
		if got := logged("v", c.value); !strings.Contains(got, c.note) || len(got) > 4*maxValueBytes {
			t.Errorf("case %d: %d bytes, want a bounded text with %s", i, len(got), c.note)
		}
	}
}

func TestLongTextIsRedactedBeforeItIsCut(t *testing.T) {
	text := strings.Repeat("é", maxValueBytes/2-30) + " redis://:" + strings.Repeat("hunter2", 20) + "@cache " + strings.Repeat("é", 99)
	for _, got := range []string{strings.Trim(logged("v", text), `"`), Diagnose(errors.New(text)).ForOwner()} {
		if len(got) > maxValueBytes || strings.Contains(got, "hunter") || !utf8.ValidString(got) || !strings.HasSuffix(got, "é"+truncationNote) {
			t.Errorf("%d bytes, ending in %q", len(got), got[len(got)-80:])
		}
	}
}

type failingHandler struct{ slog.Handler }

func (failingHandler) Handle(context.Context, slog.Record) error { return errors.ErrUnsupported }

func TestHandlerDefersToTheNext(t *testing.T) {
	h := Handler(failingHandler{slog.DiscardHandler})
	if Handler(h) != h || h.WithGroup("") != h {
		t.Error("wrapped again for nothing")
	}
	if h.Enabled(t.Context(), slog.LevelError) {
		t.Error("enabled, though the next handler is not")
	}
	record := slog.NewRecord(time.Time{}, slog.LevelInfo, "clean", 0)
	record.Add("a", "b", "n", 1, "error", errors.New("dial tcp db:5432: refused"))
	if allocs := testing.AllocsPerRun(50, func() {
		if err := h.Handle(t.Context(), record); !errors.Is(err, errors.ErrUnsupported) {
			t.Errorf("error: %v", err)
		}
	}); allocs != 0 {
		t.Errorf("%v allocations for a clean record", allocs)
	}
}
