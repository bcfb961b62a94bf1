package redact

import "strings"

var (
	sqlKeywords  = newWordSet("set where and or")
	sqlFunctions = newWordSet("crypt digest md5 sha2 coalesce")
)

// isPlaceholder reports whether the value is a statement's parameter. A password
// may look like one, so only the shortest forms need no keyword before them.
func (f field) isPlaceholder(s string) bool {
	if call := alnum.skip(s, f.value); byteAt(s, call) == '(' && sqlFunctions.has(s[f.value:call]) {
		f.value = call + 1
	}
	start := f.value + 1
	if hasPrefixFold(s[f.value:], "excluded.") {
		start = f.value + len("excluded.")
	} else if strings.IndexByte("$?:@", byteAt(s, f.value)) < 0 {
		return false
	}
	end := tokenChar.skip(s, start)
	name := s[start:end]
	if !atDelimiter(s, end) {
		return false
	}
	if len(name) <= 2 && digit.all(name) && start+len(wordAt(s, start)) == end {
		return true
	}
	for word := range strings.FieldsSeq(before(s, f.key.start, 2*lookAhead)) {
		if sqlKeywords.has(word) && (upper.all(word) || !upper.in(name) && !digit.in(name)) {
			return !looksGenerated(name)
		}
	}
	return false
}

// identifiedBy masks the password in SQL's IDENTIFIED [WITH plugin] BY.
func (sc *scanner) identifiedBy(start, end int) {
	s, next := sc.s, end+1
	near := upTo(s, next, lookAhead)
	if hasPrefixFold(near[next:], "with ") {
		next = blank.skip(near, space.until(near, next+len("with ")))
	}
	value := next + len("by ")
	if start >= sc.valueEnd && hasPrefixFold(near[next:], "by ") && (upper.all(s[start:end]) || quoteAt(s, value)) {
		sc.hideValue(password, sc.valueAt(value))
	}
}
