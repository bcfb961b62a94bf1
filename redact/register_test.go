package redact

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"testing"
)

// register registers values until the end of the test.
func register(tb testing.TB, values ...string) {
	tb.Helper()
	previous := registered.Load()
	tb.Cleanup(func() { registered.Store(previous) })
	if err := Register(values...); err != nil {
		tb.Fatal(err)
	}
}

func TestRegisteredValueIsMaskedInEveryEncoding(t *testing.T) {
	const value = `plain "w<rds"/é?~`
	register(t, value+"\n")
	asJSON, _ := json.Marshal(value)
	for _, form := range []string{
		value, url.QueryEscape(value), url.PathEscape(value), url.QueryEscape(url.QueryEscape(value)),
		strconv.Quote(value), string(asJSON), fmt.Sprintf("%x", value),
		base64.StdEncoding.EncodeToString([]byte(value)), base64.RawURLEncoding.EncodeToString([]byte(value)),
	} {
		if got := Text("saw x" + strings.Trim(form, `"`) + "x"); got != "saw x"+mask+"x" {
			t.Errorf("%s became %s", form, got)
		}
	}
	for _, user := range []string{"a:", "an:", "ann:"} {
		got := Text(base64.StdEncoding.EncodeToString([]byte(user + value + "!")))
		if left := strings.Replace(got, mask, "", 1); len(left) > 12 {
			t.Errorf("after %q, base64 became %s", user, got)
		}
	}
}

func TestOverlappingRegisteredValuesLeaveNothing(t *testing.T) {
	register(t, "abcdefgh", "efghijkl", "REDACTED")
	if got := Text("<abcdefghijkl> " + mask); got != "<"+mask+"> "+mask {
		t.Errorf("got %s", got)
	}
}

func TestTextThatNeverSettlesIsMaskedWhole(t *testing.T) {
	register(t, "ACTED]x")
	if got := Text("before " + mask + strings.Repeat("x", 2*maxRounds)); got != mask {
		t.Errorf("got %s", got)
	}
}

func TestRegisterReportsShortValueWithoutShowingIt(t *testing.T) {
	register(t, "", " ")
	err := Register("zq9", "long enough")
	if err == nil || strings.Contains(err.Error(), "zq9") || !strings.Contains(err.Error(), "value 1 of 2 is too short") {
		t.Errorf("error: %v", err)
	}
	if got := Text("zq9 is not long enough"); got != "zq9 is not "+mask {
		t.Errorf("got %s", got)
	}
}

func TestRegisterIsSafeForConcurrentUse(t *testing.T) {
	register(t)
	var wg sync.WaitGroup
	for i := range 16 {
		wg.Go(func() {
			value := fmt.Sprintf("concurrent-%02d", i)
			if err := Register(value); err != nil || Text(value) != mask {
				t.Errorf("%s: error %v, text %s", value, err, Text(value))
			}
		})
	}
	wg.Wait()
}
