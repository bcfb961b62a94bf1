package redact

import "strings"

// scanner makes one pass over a text, and starts a rule at each trigger byte
// and at each word that begins like an anchor.
//
// Rules see each other's matches, so one secret cannot hide the start of the
// next. To stay linear, a rule either looks a bounded distance or records how
// far it read and does not start again before that point.
type scanner struct {
	s      string
	spans  []span
	echoes []string // secrets found so far, to be looked for in the rest of s

	valueEnd, userinfoEnd, queryEnd, tokenEnd, pemEnd int

	sawBracket     bool // a struct or map dump may have begun
	sawQuery       bool
	sawURLPassword bool
	noClosingTag   bool
	sawEscape      bool // an escape hides a byte that some rule needs
}

// findSecrets returns the spans to mask, in any order and possibly overlapping.
// It looks through as many layers of escaping as encodings allows.
func findSecrets(s string, encodings int) []span {
	sc := scanner{s: s}
	sc.scan()
	sc.findEchoes()
	if sc.sawURLPassword {
		sc.findURLComplaints()
	}
	sc.findRegistered()
	if sc.sawEscape && encodings > 0 {
		return append(sc.spans, findEscapedSecrets(s, encodings-1)...)
	}
	return sc.spans
}

func (sc *scanner) scan() {
	s := sc.s
	for i := 0; i < len(s); {
		class := classes[s[i]]
		if class&alnum == 0 {
			if class&trigger != 0 {
				sc.punctuation(i)
			}
			i++
			continue
		}
		start := i
		i = alnum.skip(s, i+1)
		if class&digit != 0 {
			if i-start >= cardGroupDigits {
				sc.card(start)
			}
		} else if start+2 < len(s) {
			if group := anchors.slots[anchorHash(s[start], s[start+1], s[start+2])]; group != 0 {
				sc.anchored(anchors.groups[group], start, i)
			}
		}
	}
}

func (sc *scanner) punctuation(i int) {
	switch s := sc.s; s[i] {
	case ':':
		if strings.HasPrefix(s[i:], "://") {
			sc.url(i)
			return
		}
		if digit.at(s, i-1) {
			sc.botToken(i)
		}
		sc.pair(i)
	case '=':
		sc.pair(i)
	case '@':
		sc.address(i)
	case '?', '&':
		sc.queryParameter(i)
	case '+':
		sc.phone(i)
	case '-':
		if !tokenChar.at(s, i-1) {
			sc.flag(i)
		}
	case '>':
		sc.element(i)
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
