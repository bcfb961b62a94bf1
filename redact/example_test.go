package redact_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"

	"github.com/staunch/staunch/redact"
)

func ExampleText() {
	fmt.Println(redact.Text("connect postgres://app:hunter2@db:5432/shop: timeout"))
	fmt.Println(redact.Text("refresh token: context canceled"))
	// Output:
	// connect postgres://app:[REDACTED]@db:5432/shop: timeout
	// refresh token: context canceled
}

func ExampleRegister() {
	if err := redact.Register("open-sesame"); err != nil {
		fmt.Println(err)
	}
	fmt.Println(redact.Text("GET /hooks/open-sesame/run"))
	// Output: GET /hooks/[REDACTED]/run
}

func ExampleSecret() {
	var config struct{ Key redact.Secret }
	if err := json.Unmarshal([]byte(`{"Key": "hunter2"}`), &config); err != nil {
		fmt.Println(err)
	}
	fmt.Printf("%+v %s\n", config, config.Key.Reveal())
	// Output: {Key:[REDACTED]} hunter2
}

func ExampleHandler() {
	options := &slog.HandlerOptions{ReplaceAttr: func(_ []string, a slog.Attr) slog.Attr {
		if a.Key == slog.TimeKey {
			return slog.Attr{}
		}
		return a
	}}
	logger := slog.New(redact.Handler(slog.NewTextHandler(os.Stdout, options)))
	logger.Info("login", "user", "ann@example.com", "password", "hunter2")
	// Output: level=INFO msg=login user=[REDACTED]@example.com password=[REDACTED]
}

func ExampleError() {
	err := redact.Error(fmt.Errorf("GET /geocode?key=abc: %w", context.Canceled))
	fmt.Println(err, errors.Is(err, context.Canceled))
	// Output: GET /geocode?key=[REDACTED]: context canceled true
}

func ExampleDiagnose() {
	d := redact.Diagnose(errors.New("dial redis://:hunter2@cache:6379: refused"))
	fmt.Println(d, d.ForOwner())
	// Output: [DIAGNOSTIC] dial redis://:[REDACTED]@cache:6379: refused
}
