package redact

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"regexp"
	"strings"
	"testing"
)

const typicalError = `checkout: reserve stock for order 7f3c2a9e-1b4d-4c8a-9e2f-0a1b2c3d4e5f: call inventory: ` +
	`Post "http://inventory.internal:8080/v1/reserve": dial tcp 10.0.3.17:8080: connect: connection refused (try 3/3)`

// prefiltered is the usual alternative: expressions that run only when a
// literal that they need is present.
var prefiltered = []struct {
	literal string
	pattern *regexp.Regexp
}{
	{"@", regexp.MustCompile(`://[^:/]*:[^@]+@`)},
	{"@", regexp.MustCompile(`[\w.+-]+@[\w.-]+`)},
	{"?", regexp.MustCompile(`[?&]\w+=[^&\s]+`)},
	{"password", regexp.MustCompile(`(?i)password\W+\S+`)},
	{"secret", regexp.MustCompile(`(?i)secret\W+\S+`)},
	{"token", regexp.MustCompile(`(?i)token\W+\S+`)},
	{"key", regexp.MustCompile(`(?i)api.?key\W+\S+`)},
	{"bearer", regexp.MustCompile(`(?i)bearer \S+`)},
	{"cookie", regexp.MustCompile(`(?i)cookie: .+`)},
	{"eyj", regexp.MustCompile(`eyJ[\w.-]+`)},
	{"akia", regexp.MustCompile(`AKIA\w{16}`)},
	{"ghp_", regexp.MustCompile(`ghp_\w+`)},
	{"xox", regexp.MustCompile(`xox.-[\w-]+`)},
	{"sk_", regexp.MustCompile(`sk_live_\w+`)},
	{"-----begin", regexp.MustCompile(`(?s)-----BEGIN.*?-----END`)},
}

func BenchmarkCleanText(b *testing.B) {
	b.Run("redact", func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			Text(typicalError)
		}
	})
	b.Run("registered", func(b *testing.B) {
		register(b, "first-registered-value", "second/registered+value")
		for b.Loop() {
			Text(typicalError)
		}
	})
	b.Run("regexps", func(b *testing.B) {
		for b.Loop() {
			text, folded := typicalError, strings.ToLower(typicalError)
			for _, rule := range prefiltered {
				if strings.Contains(folded, rule.literal) {
					text = rule.pattern.ReplaceAllString(text, mask)
				}
			}
		}
	})
}

// BenchmarkHostileText shows linear time as equal throughput at both sizes.
func BenchmarkHostileText(b *testing.B) {
	for _, size := range []int{16 << 10, 256 << 10} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			b.SetBytes(int64(size * len(fragments)))
			for b.Loop() {
				for _, fragment := range fragments {
					Text(strings.Repeat(fragment, size/len(fragment)))
				}
			}
		})
	}
}

func BenchmarkLogLine(b *testing.B) {
	err := fmt.Errorf("reserve stock: %w", errors.New("dial tcp 10.0.3.17:8080: connection refused"))
	run := func(name string, h slog.Handler) {
		b.Run(name, func(b *testing.B) {
			logger := slog.New(h)
			b.ReportAllocs()
			for b.Loop() {
				logger.Error("request failed", "route", "POST /orders", "request_id", "7f3c2a9e1b4d4c8a",
					"status", 503, "attempt", 3, "error", err)
			}
		})
	}
	run("plain", slog.NewJSONHandler(io.Discard, nil))
	run("redact", Handler(slog.NewJSONHandler(io.Discard, nil)))
}
