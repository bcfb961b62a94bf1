package redact

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	mask = "[REDACTED]"

	// maxRounds keeps Text linear. Real text settles in two rounds.
	maxRounds = 8

	maxValueBytes  = 64 << 10
	truncationNote = "[TRUNCATED]"
)

// Text returns s with its secrets replaced by [REDACTED]. Clean text is
// returned as it is, without allocating.
//
// Text takes time linear in len(s), never shortens s for its length, and is
// idempotent.
func Text(s string) string {
	from := firstEvent(s)
	if from == len(s) {
		return s
	}
	// A mask changes what its neighbours look like, so repeat until nothing
	// moves. That makes Text idempotent whatever the rules do.
	for range maxRounds {
		spans := findSecrets(s, from, maxEncodings)
		if len(spans) == 0 {
			return s
		}
		masked := applyMasks(s, spans)
		if masked == s {
			return s
		}
		s, from = masked, 0
	}
	return mask
}

// span is the byte range [start, end) of a text.
type span struct{ start, end int }

// applyMasks replaces each group of touching spans with one mask.
func applyMasks(s string, spans []span) string {
	// Masks already present join in, so that no span can split one.
	for start := range occurrences(s, mask) {
		spans = append(spans, span{start, start + len(mask)})
	}
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })

	var out strings.Builder
	out.Grow(len(s) + len(mask))
	done := 0
	for n, sp := range spans {
		if n == 0 || sp.start > done {
			out.WriteString(s[done:sp.start])
			out.WriteString(mask)
		}
		done = max(done, sp.end)
	}
	out.WriteString(s[done:])
	return out.String()
}

// boundedText redacts before it cuts, since half a secret is not recognisable.
func boundedText(s string) string { return truncate(Text(s)) }

func truncate(s string) string {
	if len(s) <= maxValueBytes {
		return s
	}
	end := maxValueBytes - len(truncationNote)
	for back := 1; back < utf8.UTFMax && !utf8.RuneStart(s[end]); back++ {
		end--
	}
	return s[:end] + truncationNote
}
