package redact

import (
	"iter"
	"strings"
)

// charset is a union of byte classes.
type charset uint16

const (
	lower charset = 1 << iota
	upper
	digit
	hexDigit
	joiner // inside identifiers and URL-safe base64
	dot
	base64Sign
	localSign // further bytes in the local part of an e-mail address
	nonASCII
	blank
	newline
	quote
	closer   // punctuation that may follow a value without being part of it
	endsUser // in a URL
	trigger  // punctuation at which a rule starts

	letter    = lower | upper
	alnum     = letter | digit
	space     = blank | newline
	tokenChar = alnum | joiner
	nameChar  = tokenChar | dot
	hostChar  = nameChar | nonASCII
)

var classes = func() (table [256]charset) {
	for class, members := range map[charset]string{
		lower:      "abcdefghijklmnopqrstuvwxyz",
		upper:      "ABCDEFGHIJKLMNOPQRSTUVWXYZ",
		digit:      "0123456789",
		hexDigit:   "0123456789abcdefABCDEF",
		joiner:     "_-",
		dot:        ".",
		base64Sign: "+/=",
		localSign:  "+%",
		blank:      " \t",
		newline:    "\r\n",
		quote:      "\"'`",
		closer:     ",;:.)]}>\\",
		endsUser:   ":/?#;",
		trigger:    "@?&+-%\\>{[",
	} {
		for i := range len(members) {
			table[members[i]] |= class
		}
	}
	for c := 0x80; c < len(table); c++ {
		table[c] = nonASCII
	}
	return table
}()

func (set charset) has(c byte) bool { return classes[c]&set != 0 }

// at reports whether s[i] exists and is in the set.
func (set charset) at(s string, i int) bool { return uint(i) < uint(len(s)) && set.has(s[i]) }

// skip returns the end of the run of members that starts at i.
func (set charset) skip(s string, i int) int {
	for set.at(s, i) {
		i++
	}
	return i
}

// skipBack returns the start, at floor or later, of the run that ends at i.
func (set charset) skipBack(s string, i, floor int) int {
	for i > floor && set.at(s, i-1) {
		i--
	}
	return i
}

// until returns the index of the first member at or after i, or len(s).
func (set charset) until(s string, i int) int {
	for i < len(s) && !set.has(s[i]) {
		i++
	}
	return i
}

// untilBack returns the index just past the last member before i, or floor.
func (set charset) untilBack(s string, i, floor int) int {
	for i > max(floor, 0) && !set.has(s[i-1]) {
		i--
	}
	return i
}

func (set charset) all(s string) bool { return set.skip(s, 0) == len(s) }

func (set charset) in(s string) bool { return set.until(s, 0) < len(s) }

// byteAt returns s[i], or 0 outside s.
func byteAt(s string, i int) byte {
	if uint(i) < uint(len(s)) {
		return s[i]
	}
	return 0
}

// upTo cuts s at n bytes past i, to bound a look ahead.
func upTo(s string, i, n int) string { return s[:min(len(s), i+n)] }

// before returns up to n bytes that precede i.
func before(s string, i, n int) string { return s[max(0, i-n):i] }

// atDelimiter reports whether a value cannot continue at i.
func atDelimiter(s string, i int) bool { return i >= len(s) || (space | closer | quote).has(s[i]) }

func hasPrefixFold(s, prefix string) bool {
	return len(s) >= len(prefix) && strings.EqualFold(s[:len(prefix)], prefix)
}

// occurrences yields the start of each non-overlapping match of needle.
func occurrences(s, needle string) iter.Seq[int] {
	return func(yield func(int) bool) {
		for from := 0; ; from += len(needle) {
			n := strings.Index(s[from:], needle)
			from += n
			if n < 0 || !yield(from) {
				return
			}
		}
	}
}

// wordSet holds lower-case words, and matches them in any case.
type wordSet map[string]bool

func newWordSet(words string) wordSet {
	set := wordSet{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

func (set wordSet) has(word string) bool {
	var folded [24]byte
	if len(word) > len(folded) {
		return false
	}
	for i := range len(word) {
		folded[i] = word[i]
		if upper.has(word[i]) {
			folded[i] += 'a' - 'A'
		}
	}
	return set[string(folded[:len(word)])]
}
