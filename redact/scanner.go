package redact

import "strings"

// scanner makes one pass over a text, and starts a rule at each event.
//
// Rules see each other's matches, so one secret cannot hide the start of the
// next. To stay linear, a rule either looks a bounded distance or records how
// far it read and does not start again before that point.
type scanner struct {
	s      string
	spans  []span
	echoes []string // secrets found so far, to be looked for in the rest of s

	nameEnd, valueEnd, userinfoEnd, queryEnd, tokenEnd, pemEnd int

	nextAt int // the next '@' after the last URL, or len(s)

	sawBracket     bool // a struct or map dump may have begun
	sawQuery       bool
	sawURLPassword bool
	noClosingTag   bool
	sawEscape      bool // an escape hides a byte that some rule needs
}

// findSecrets returns the spans to mask, in any order and possibly overlapping.
// It looks through as many layers of escaping as encodings allows. No event may
// precede from.
func findSecrets(s string, from, encodings int) []span {
	sc := scanner{s: s}
	sc.scan(from)
	sc.findEchoes()
	if sc.sawURLPassword {
		sc.findURLComplaints()
	}
	if sc.sawEscape && encodings > 0 {
		return append(sc.spans, findEscapedSecrets(s, encodings-1)...)
	}
	return sc.spans
}

func (sc *scanner) scan(from int) {
	s, values := sc.s, registered.Load()
	table := values.eventTable()
	w := window(0).push(byteAt(s, from-2)).push(byteAt(s, from-1))
	for i, keyReach := from, 0; ; i++ {
		wanted := ^atSeparator
		if i < keyReach {
			wanted |= atSeparator
		}
		if i, w = table.next(s, i, w, wanted); i >= len(s) {
			return
		}
		e, start := table[w%windowCount], i-2
		if e&atStem != 0 {
			keyReach = i + maxKeyBytes + maxPadding
			sc.stem(i - 1)
		}
		if e&atSeparator != 0 && i < keyReach && !strings.HasPrefix(s[i:], "://") {
			sc.pair(i)
		}
		if e&afterColon != 0 && s[i-1] == ':' {
			if strings.HasPrefix(s[i:], "//") {
				sc.url(i - 1)
			} else {
				sc.botToken(i - 1)
			}
		}
		if e&atPunctuation != 0 {
			sc.punctuation(i)
		}
		if e&atNumber != 0 && digit.at(s, i+2) {
			sc.card(i - 1)
		}
		if e&atAnchor != 0 && start >= 0 && !alnum.at(s, start-1) {
			sc.anchored(anchors[w%windowCount], start)
		}
		if e&atRegistered != 0 && start >= 0 {
			sc.hide(start, start+values.longestPrefix(s[start:]))
		}
	}
}

func (sc *scanner) punctuation(i int) {
	switch s := sc.s; s[i] {
	case '@':
		sc.address(i)
	case '?', '&':
		sc.queryParameter(i)
		sc.sawEscape = sc.sawEscape || hidesSyntax(s, i)
	case '+':
		sc.phone(i)
	case '-':
		sc.flag(i)
	case '>':
		sc.element(i)
		sc.aclPassword(i)
	case '{', '[':
		sc.sawBracket = sc.sawBracket || !strings.HasPrefix(s[i:], mask)
	case '%', '\\':
		sc.sawEscape = sc.sawEscape || hidesSyntax(s, i)
	}
}

// hide marks s[start:end] to be masked.
func (sc *scanner) hide(start, end int) {
	if start < end && sc.s[start:end] != mask {
		sc.spans = append(sc.spans, span{start, end})
	}
}
