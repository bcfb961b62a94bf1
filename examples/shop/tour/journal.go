package tour

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"strings"
	"sync"
)

// record is the part of a log record that the tour looks at.
type record struct {
	Level, Msg, Code, Class, Error, Stack, Dependency string

	RequestID string `json:"request_id"`
	Unmapped  bool
}

func (r record) lines() []string {
	if r.Dependency != "" {
		return []string{fmt.Sprintf("%s %s, dependency=%s", r.Level, r.Msg, r.Dependency)}
	}
	verdict := fmt.Sprintf("code=%s class=%s", r.Code, r.Class)
	if r.Unmapped {
		verdict += " unmapped=true"
	}
	lines := []string{r.Level + " " + r.Msg, verdict, "request_id=" + r.RequestID, r.Error}
	if r.Stack != "" {
		lines = append(lines, fmt.Sprintf("stack=(%d lines)", strings.Count(r.Stack, "\n")))
	}
	return lines
}

// journal keeps the shop's log. It redacts nothing itself.
type journal struct {
	mu      sync.Mutex
	raw     strings.Builder
	records []record
}

func (j *journal) logger() *slog.Logger {
	return slog.New(slog.NewJSONHandler(j, &slog.HandlerOptions{Level: slog.LevelDebug}))
}

// Write takes one record, which is how slog's handlers write.
func (j *journal) Write(line []byte) (int, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.raw.Write(line)
	var r record
	err := json.Unmarshal(line, &r)
	j.records = append(j.records, r)
	return len(line), err
}

func (j *journal) text() string {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.raw.String()
}

func (j *journal) where(match func(record) bool) (found []record) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, r := range j.records {
		if match(r) {
			found = append(found, r)
		}
	}
	return found
}
