package redact

import "strings"

// Most text starts no rule. To pass over it quickly, the scanner keeps the last
// three bytes in a window and looks that up in one table, which says what, if
// anything, may be happening there. The rules then check the bytes themselves.

// event is a set of reasons to stop at a byte.
type event uint8

const (
	atPunctuation event = 1 << iota
	atSeparator         // a ':' or '=', which matters only soon after a stem
	afterColon          // the byte after a ':' that may be in a URL or a bot token
	atNumber            // the second digit of a number
	atStem              // the third byte of a word's stem
	atAnchor            // the third byte of an anchor
	atRegistered        // the third byte of a registered value
)

// A window is three symbols. Letters are symbols 1 to 26, in either case.
type window uint32

const (
	otherSymbol = 0
	digitSymbol = 26 + iota
	dashSymbol
	triggerSymbol
	separatorSymbol
	slashSymbol

	symbolBits  = 5
	symbolCount = 1 << symbolBits
	windowCount = 1 << (3 * symbolBits)
)

var symbols = func() (table [256]uint8) {
	for i := range table {
		switch c := byte(i); {
		case letter.has(c):
			table[c] = c % symbolCount
		case digit.has(c):
			table[c] = digitSymbol
		case c == '-':
			table[c] = dashSymbol
		case c == ':' || c == '=':
			table[c] = separatorSymbol
		case c == '/':
			table[c] = slashSymbol
		case trigger.has(c):
			table[c] = triggerSymbol
		}
	}
	return table
}()

func (w window) push(c byte) window { return w<<symbolBits | window(symbols[c]) }

func windowOf(s string) window { return window(0).push(s[0]).push(s[1]).push(s[2]) }

type eventTable [windowCount]event

var builtinEvents = func() *eventTable {
	table := new(eventTable)
	endsWord := func(symbol int) bool { return symbol == otherSymbol || symbol > digitSymbol }
	for w := range table {
		first, second, third := w>>(2*symbolBits), w>>symbolBits%symbolCount, w%symbolCount
		if third == triggerSymbol || third == dashSymbol && (second == otherSymbol || second == triggerSymbol) {
			table[w] |= atPunctuation
		}
		if third == separatorSymbol {
			table[w] |= atSeparator
		}
		if second == separatorSymbol && (third == slashSymbol || first == digitSymbol && !endsWord(third) && third != digitSymbol) {
			table[w] |= afterColon
		}
		if endsWord(first) && second == digitSymbol && third == digitSymbol {
			table[w] |= atNumber
		}
	}
	for stem := range strings.FieldsSeq(keyStems) {
		if len(stem) == 3 {
			table[windowOf(stem)] |= atStem
			continue
		}
		for next := range window(symbolCount) {
			table[windowOf(stem+" ")|next] |= atStem
		}
	}
	for w := range anchors {
		table[w] |= atAnchor
	}
	return table
}()

// next returns the index of the first byte at or after i with a wanted event,
// or len(s), and the window there. It is not inlined, so that it runs in registers.
//
//go:noinline
func (table *eventTable) next(s string, i int, w window, wanted event) (int, window) {
	_ = table[0]
	for ; uint(i) < uint(len(s)); i++ {
		w = w.push(s[i])
		if table[w%windowCount]&wanted != 0 {
			break
		}
	}
	return i, w
}

// isQuiet reports whether s has no event, and so is neither a secret nor the
// key of one.
func isQuiet(s string) bool { return firstEvent(s) == len(s) }

// firstEvent returns the index at which a scan of s has first work to do, or len(s).
func firstEvent(s string) int {
	i, _ := registered.Load().eventTable().next(s, 0, 0, ^atSeparator)
	return i
}
