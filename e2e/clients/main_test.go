package clients_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os/exec"
	"reflect"
	"testing"
	"time"

	"github.com/staunch/staunch"
	"github.com/staunch/staunch/fault"
	"github.com/staunch/staunch/internal/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

var errNoOrder = errors.New("no row in orders")

type quotaError struct{ limit string }

func (e *quotaError) Error() string { return "over the quota of " + e.limit }

func newService(t *testing.T) *staunch.Service {
	catalog, err := fault.NewCatalog(fault.Config{
		TypeBase: "https://shop.example/problems/",
		Rules: []fault.Rule{
			fault.Is(errNoOrder, fault.Entry{Code: "order_not_found", Kind: fault.NotFound, Message: "No such order."}),
			fault.As(fault.Entry{Code: "over_quota", Kind: fault.ResourceExhausted, Message: "At most {limit} a day."}, func(e *quotaError) fault.Detail {
				return fault.Detail{Data: map[string]string{"limit": e.limit}, RetryAfter: 1500 * time.Millisecond}
			}),
		},
		Translations: map[string]map[string]string{"uk": {"order_not_found": "Такого замовлення немає."}},
	})
	check(t, err)
	svc, err := staunch.New(staunch.Config{Name: "shop", Errors: catalog, Logger: slog.New(slog.DiscardHandler)})
	check(t, err)
	return svc
}

// fail is the work of every handler.
func fail(name string) error {
	switch name {
	case "missing":
		return fmt.Errorf("load: %w", errNoOrder)
	case "quota":
		return fault.NotApplied(&quotaError{"5"})
	case "fields":
		return fault.Fields{{Path: "items[0].quantity", Code: "too_small", Message: "must be at least 1"}}.Err()
	case "timeout":
		return context.DeadlineExceeded
	default:
		panic("password=hunter2")
	}
}

// run returns a program's output and exit status.
func run(t *testing.T, program string, args ...string) (stdout, stderr []byte, status int) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	var out, errOut bytes.Buffer
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Stdout, cmd.Stderr = &out, &errOut
	if err := cmd.Run(); cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return out.Bytes(), errOut.Bytes(), cmd.ProcessState.ExitCode()
}

func expectJSON(t *testing.T, got []byte, want string) {
	t.Helper()
	var gotValue, wantValue any
	check(t, json.Unmarshal([]byte(want), &wantValue))
	if err := json.Unmarshal(got, &gotValue); err != nil || !reflect.DeepEqual(gotValue, wantValue) {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
