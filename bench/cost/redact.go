package main

import (
	"errors"
	"io"
	"log/slog"
	"regexp"
	"slices"
	"strings"

	"github.com/m-mizutani/masq"
	expslog "golang.org/x/exp/slog"

	"github.com/staunch/staunch/redact"
)

// patterns is a typical hand-made set. One runs only if the lower-cased text
// holds one of its literals.
var patterns = []struct {
	literals   []string
	expression *regexp.Regexp
}{
	{[]string{"://"}, regexp.MustCompile(`://[^/\s:]*:[^@\s]+@`)},
	{[]string{"@tcp("}, regexp.MustCompile(`\w+:[^@\s]+@tcp\(`)},
	{[]string{"?"}, regexp.MustCompile(`[?&][\w.-]+=[^&\s"]+`)},
	{[]string{"bearer ", "basic "}, regexp.MustCompile(`(?i)(bearer|basic) [\w.~+/=-]+`)},
	{[]string{"cookie"}, regexp.MustCompile(`(?i)cookie: ?[^\n]+`)},
	{[]string{"passw", "pwd"}, regexp.MustCompile(`(?i)(passw(or)?d|pwd)"?\s*[=:]\s*\S+`)},
	{[]string{"secret", "token"}, regexp.MustCompile(`(?i)(secret|token)"?\s*[=:]\s*\S+`)},
	{[]string{"apikey", "api_key", "api-key"}, regexp.MustCompile(`(?i)api[_-]?key"?\s*[=:]\s*\S+`)},
	{[]string{"eyj"}, regexp.MustCompile(`eyJ[\w-]+\.[\w-]+\.[\w-]+`)},
	{[]string{"akia"}, regexp.MustCompile(`AKIA[0-9A-Z]{16}`)},
	{[]string{"ghp_", "xox"}, regexp.MustCompile(`ghp_\w{36}|xox[abp]-[\w-]+`)},
	{[]string{"sk_live_"}, regexp.MustCompile(`sk_live_\w+`)},
	{[]string{"private key"}, regexp.MustCompile(`(?s)-----BEGIN [A-Z ]*PRIVATE KEY-----.*?-----END`)},
	{[]string{"card"}, regexp.MustCompile(`\b(\d[ -]?){13,19}\b`)},
	{[]string{"@"}, regexp.MustCompile(`[\w.+-]+@[\w-]+\.[\w.-]+`)},
}

// cleanSample is 200 bytes, and matches none of the literals.
const cleanSample = "checkout order 7f3c2a9e-1b4d-4c8a-9e2f-0a1b2c3d4e5f: reserve stock for item 4211 in warehouse north: " +
	"query inventory: dial tcp 10.0.12.7:5432: connect: connection refused after three attempts in a row"

func scrubber(name string, scrub func(string) string) contender {
	return contender{name, func(func(func())) func() bool {
		if strings.Contains(scrub("open db: password=hunter2"), "hunter2") {
			panic(name + " does not redact")
		}
		return func() bool { return len(scrub(cleanSample)) == 200 }
	}}
}

var cleanText = row{
	name: "Redact 200 clean bytes", versus: "15 expressions behind a literal prefilter", atLeast: 2, noAllocs: true,
	contenders: []contender{
		scrubber("Staunch", redact.Text),
		scrubber("15 expressions behind a literal prefilter", func(text string) string {
			lower := strings.ToLower(text)
			for _, p := range patterns {
				if slices.ContainsFunc(p.literals, func(literal string) bool { return strings.Contains(lower, literal) }) {
					text = p.expression.ReplaceAllString(text, "***")
				}
			}
			return text
		}),
		scrubber("15 expressions", func(text string) string {
			for _, p := range patterns {
				text = p.expression.ReplaceAllString(text, "***")
			}
			return text
		}),
	},
}

var errLogged = errors.New("query inventory: dial tcp 10.0.12.7:5432: connect: connection refused")

func logging(name string, logger func() func(message string, args ...any)) contender {
	return contender{name, func(func(func())) func() bool {
		log := logger()
		return func() bool {
			log("checkout failed", "request_id", "0123456789abcdefghjk", "route", "POST /checkout", "order", 4211, "attempts", 3, "error", errLogged)
			return true
		}
	}}
}

// This release of masq is written for slog's predecessor.
func masqLogging(name string, options ...masq.Option) contender {
	return logging(name, func() func(string, ...any) {
		return expslog.New(expslog.HandlerOptions{ReplaceAttr: masq.New(options...)}.NewJSONHandler(io.Discard)).Error
	})
}

func masqExpressions() (options []masq.Option) {
	for _, p := range patterns {
		options = append(options, masq.WithRegex(p.expression))
	}
	return options
}

var logLine = row{
	name: "One log line", versus: "plain slog, no redaction", atLeast: 1 / 1.4,
	contenders: []contender{
		logging("Staunch", func() func(string, ...any) { return slog.New(redact.Handler(jsonLogger().Handler())).Error }),
		logging("plain slog, no redaction", func() func(string, ...any) { return jsonLogger().Error }),
		masqLogging("masq, by field name", masq.WithFieldName("Password"), masq.WithFieldName("Token")),
		masqLogging("masq, with the 15 expressions", masqExpressions()...),
	},
}
