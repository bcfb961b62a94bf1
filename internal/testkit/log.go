// Package testkit holds what the project's own tests share.
package testkit

import (
	"bytes"
	"encoding/json"
	"log/slog"
	"slices"
	"strings"
	"sync"
)

// Log collects JSON records at every level, unredacted by itself.
type Log struct {
	mu   sync.Mutex
	text bytes.Buffer
}

// Record is one decoded line.
type Record map[string]any

// Logger returns a logger that writes to l.
func (l *Log) Logger() *slog.Logger {
	return slog.New(slog.NewJSONHandler(l, &slog.HandlerOptions{Level: slog.LevelDebug}))
}

func (l *Log) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(p)
}

func (l *Log) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String()
}

// Records returns every record so far.
func (l *Log) Records() []Record {
	var records []Record
	for line := range strings.Lines(l.String()) {
		var record Record
		if err := json.Unmarshal([]byte(line), &record); err != nil {
			panic("testkit: a log line is not JSON: " + line)
		}
		records = append(records, record)
	}
	return records
}

// Where returns the records in which key has the given text.
func (l *Log) Where(key, text string) []Record {
	return slices.DeleteFunc(l.Records(), func(r Record) bool { return r[key] != text })
}

// Text returns a string attribute, or "".
func (r Record) Text(key string) string {
	text, _ := r[key].(string)
	return text
}
