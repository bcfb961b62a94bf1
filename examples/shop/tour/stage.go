package tour

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/staunch/staunch/examples/shop/demo"
)

// stage is a running shop, with what a scene needs to play on it.
type stage struct {
	*demo.Demo
	ctx context.Context
	out io.Writer
	log journal

	secret   string  // if set, it must appear nowhere
	shown    []reply // the exchanges that the audit covers
	logShown int     // how many records have had their chance to be shown
	broken   bool
}

func (s *stage) mugs() int    { return s.Stock.Products()["mug"].Available }
func (s *stage) charges() int { return len(s.Provider.Ledger()) }

// promise prints a promise, and returns whether it was kept.
func (s *stage) promise(text string, kept bool) bool {
	mark := "ok"
	if !kept {
		mark, s.broken = "BROKEN", true
	}
	fmt.Fprintf(s.out, "   %-6s %s\n", mark, text)
	return kept
}

// show prints a reply beside its log records, and any news of the breaker.
func (s *stage) show(r reply) reply {
	records := s.log.where(func(record) bool { return true })
	var logged []string
	for _, record := range records[s.logShown:] {
		if r.owns(record) || record.Dependency != "" {
			logged = append(logged, record.lines()...)
		}
	}
	if logged == nil {
		logged = []string{"(nothing)"}
	}
	printColumns(s.out, r.lines(), logged)
	s.shown, s.logShown = append(s.shown, r), len(records)
	return r
}

// recordOf returns the record that a reply's request id finds, if there is one.
func (s *stage) recordOf(r reply) record {
	if records := s.log.where(r.owns); len(records) > 0 {
		return records[0]
	}
	return record{}
}

// audit checks what holds in every scene. It runs after the drain, when no
// record can be still to come.
func (s *stage) audit() {
	if slices.ContainsFunc(s.shown, reply.failed) {
		s.promise("an error's request id finds exactly one record", !slices.ContainsFunc(s.shown, func(r reply) bool {
			return r.failed() && len(s.log.where(r.owns)) != 1
		}))
	}
	if s.secret != "" {
		s.promise("the password is not in the answer", !slices.ContainsFunc(s.shown, func(r reply) bool {
			return strings.Contains(r.raw, s.secret)
		}))
		s.promise("the password is not in the log", !strings.Contains(s.log.text(), s.secret))
	}
}
