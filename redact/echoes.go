package redact

import (
	"slices"
	"strings"
)

// An error often repeats what it could not parse, or a piece of it, with
// nothing to mark it as secret the second time. Those repeats are echoes.

const (
	maxEchoes = 64 // each costs a pass over the text

	minEchoBytes       = 4
	minNumericEcho     = 6 // longer than a port
	minInsideWordBytes = 8 // a shorter echo must be a word of its own
)

// echo has other occurrences of a secret masked too, unless it is so ordinary
// that they are probably a coincidence.
func (sc *scanner) echo(secret string) {
	if len(secret) < minEchoBytes || len(secret) < minNumericEcho && digit.all(secret) || isVocabulary(secret) {
		return
	}
	if len(sc.echoes) < maxEchoes && !strings.Contains(secret, mask) && !slices.Contains(sc.echoes, secret) {
		sc.echoes = append(sc.echoes, secret)
	}
}

// echoPassword also echoes the pieces into which a parser may cut a password.
func (sc *scanner) echoPassword(password string) {
	if password == mask {
		return
	}
	sc.echo(password)
	for piece := range strings.FieldsFuncSeq(password, func(r rune) bool { return strings.ContainsRune(`/?#@:%\ `, r) }) {
		sc.echo(piece)
	}
}

func (sc *scanner) findEchoes() {
	for _, secret := range sc.echoes {
		for start := range occurrences(sc.s, secret) {
			end := start + len(secret)
			if len(secret) >= minInsideWordBytes || !alnum.at(sc.s, start-1) && !alnum.at(sc.s, end) {
				sc.hide(start, end)
			}
		}
	}
}

// findURLComplaints masks what net/url quotes from a URL with a password in it,
// however short: the piece that it took for a port, and a bad escape.
func (sc *scanner) findURLComplaints() {
	for _, complaint := range [...]string{"invalid port ", "invalid URL escape "} {
		for at := range occurrences(sc.s, complaint) {
			start := at + len(complaint)
			if content, ok := quoted(upTo(sc.s, start, lookAhead), start); ok {
				if byteAt(sc.s, content.start) == ':' {
					content.start++
				}
				sc.hide(content.start, content.end)
			}
		}
	}
}
