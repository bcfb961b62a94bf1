package redact

import "strings"

// This file finds where values end. It knows syntax, and nothing of secrets.

// maxBackslashes is what precedes a quote that has been escaped four times.
const maxBackslashes = 15

func backslashesBefore(s string, i int) int {
	n := 0
	for n < maxBackslashes && byteAt(s, i-n-1) == '\\' {
		n++
	}
	return n
}

func skipBackslashes(s string, i int) int {
	for limit := i + maxBackslashes; i < limit && byteAt(s, i) == '\\'; {
		i++
	}
	return i
}

// quoteAt reports whether a quote, escaped or not, starts at i.
func quoteAt(s string, i int) bool { return quote.at(s, skipBackslashes(s, i)) }

// quoted returns the content of the string that opens at i, which may itself be
// escaped inside other strings. One that never closes runs to the end of s.
func quoted(s string, i int) (content span, ok bool) {
	open := skipBackslashes(s, i)
	if !quote.at(s, open) {
		return span{}, false
	}
	if content, ok := doublyQuoted(s, i); ok {
		return content, true
	}
	escapes, run := open-i, 0
	for j := open + 1; j < len(s); j++ {
		if s[j] == '\\' {
			run++
			continue
		}
		// Each level of escaping doubles the backslashes and adds one to a quote.
		if s[j] == s[open] && (run < escapes || run%(2*escapes+2) == escapes) && !alnum.at(s, j+1) {
			if byteAt(s, j+1) != s[j] || s[j] != '\'' && (escapes > 0 || atDelimiter(s, j+2)) {
				return span{open + 1, j - min(run, escapes)}, true
			}
			j++ // SQL and CSV double a quote
		}
		run = 0
	}
	return span{open + 1, len(s)}, true
}

// doublyQuoted returns the content of a string inside a CSV field: ""content"".
func doublyQuoted(s string, i int) (content span, ok bool) {
	start := i + len(`""`)
	if !strings.HasPrefix(s[i:], `""`) || space.at(s, start) || strings.IndexByte(",}]", byteAt(s, start)) >= 0 {
		return span{}, false
	}
	for j := start; j < len(s); j++ {
		switch {
		case s[j] != '"':
		case byteAt(s, j+1) != '"':
			return span{}, false
		case backslashesBefore(s, j)%2 == 0 && !alnum.at(s, j+2):
			return span{start, j}, true
		default:
			j++
		}
	}
	return span{}, false
}

// bareEnd returns the end of the unquoted value at start. Passwords contain
// punctuation, so only what follows it can make it a separator.
func bareEnd(s string, start int) int {
	end := start
	for end < len(s) && !endsBareValue(s, end) {
		end++
	}
	return trimClosers(s, start, end)
}

// spacedSettings holds the first words of the names in ADO.NET connection
// strings that have several: "User Id", "Initial Catalog".
var spacedSettings = newWordSet("user initial data integrated connect connection persist trust application max min ssl")

func endsBareValue(s string, i int) bool {
	switch s[i] {
	case ' ', '\t', '\r', '\n':
		return true
	case ',', '&':
		return startsField(s, i+1) || quoteAt(s, i+1)
	case ';':
		end := letter.skip(upTo(s, i, maxKeyBytes), i+1)
		return startsAssignment(s, i+1) || byteAt(s, end) == ' ' && spacedSettings.has(s[i+1:end])
	case '"', '\'', '`':
		return atDelimiter(s, i+1)
	case '\\':
		c := byteAt(s, i+1)
		return (c == 'n' || c == 'r') && (atDelimiter(s, i+2) || startsField(s, i+2))
	case '<':
		return byteAt(s, i+1) == '/'
	}
	return false
}

func trimClosers(s string, start, end int) int {
	for end > start && closer.has(s[end-1]) && !strings.HasSuffix(s[start:end], mask) {
		end--
	}
	return end
}

// wordAt returns the start of the unquoted value at i, enough to judge it by.
func wordAt(s string, i int) string { return s[i:bareEnd(upTo(s, i, lookAhead), i)] }

// separatorAfterName returns the byte that follows the name at i, or 0.
func separatorAfterName(s string, i int) (c byte, at int) {
	if !letter.at(s, i) && byteAt(s, i) != '_' {
		return 0, i
	}
	at = nameChar.skip(upTo(s, i, maxKeyBytes), i)
	return byteAt(s, at), at
}

// startsField reports whether "name=" or "name:" starts at i.
func startsField(s string, i int) bool {
	c, _ := separatorAfterName(s, i)
	return c == ':' || startsAssignment(s, i)
}

// startsAssignment reports whether "name=value", and not padded base64, starts at i.
func startsAssignment(s string, i int) bool {
	c, at := separatorAfterName(s, i)
	return c == '=' && byteAt(s, at+1) != '=' && (at-i < 16 || !atDelimiter(s, at+1) || quoteAt(s, at+1) && !atDelimiter(s, at+2))
}

// startsDumpedField reports whether "Name:value" starts at i.
func startsDumpedField(s string, i int) bool {
	c, at := separatorAfterName(s, i)
	return c == ':' && letter.all(s[i:at])
}

// listEnd returns the end of a list such as `a=1; b="2"`, or of a lone value.
func listEnd(s string, i int, separator byte) int {
	for {
		end := i
		if c, at := separatorAfterName(s, i); c == '=' && quoteAt(s, at+1) && !atDelimiter(s, skipBackslashes(s, at+1)+1) {
			content, _ := quoted(s, at+1)
			end = min(len(s), skipBackslashes(s, content.end)+1)
		}
		end = bareEnd(s, end)
		if c := byteAt(s, end); c == '&' || c == ';' && separator != ';' && letter.at(s, end+1) {
			i = end + 1
			continue
		} else if c != separator {
			return end
		}
		i = blank.skip(upTo(s, end, maxPadding), end+1)
		word := wordAt(s, i)
		if isFlag := separator == ';' && byteAt(s, i+len(word)) == ';'; !isFlag && !strings.Contains(word, "=") {
			return end
		}
	}
}

// compositeOpen returns the index of the bracket that opens a list, map or
// struct at i, after any Go type name, or -1.
func compositeOpen(s string, i int) int {
	if strings.HasPrefix(s[i:], mask) {
		return -1
	}
	if c := byteAt(s, i); c == '&' || c == '*' {
		i++
	}
	name := nameChar.skip(s, i)
	switch c := byteAt(s, name); {
	case name == i && (c == '[' || c == '{' || c == '('),
		c == '[' && s[i:name] == "map",
		(c == '{' || c == '(') && (dot.in(s[i:name]) || s[i:name] == "Some"):
		return name
	}
	return -1
}

func isComposite(s string, i int) bool { return compositeOpen(s, i) >= 0 }

// isStringList reports whether the composite at i is a list of plain values, as
// in a dump of HTTP headers.
func isStringList(s string, i int) bool {
	return strings.HasPrefix(s[i:], "[]string{") || s[i] == '[' && !isComposite(s, i+1)
}

// compositeEnd returns the end of the composite at i, or of s if it is cut off.
func compositeEnd(s string, i int) int {
	depth := 0
	for j := compositeOpen(s, i); j < len(s); j++ {
		switch s[j] {
		case '[', '{', '(':
			depth++
		case ']', '}', ')':
			if depth--; depth > 0 {
				continue
			}
			// What closed may be part of a type: []string{…}, map[string]any{…}.
			next := nameChar.skip(s, j+1)
			if c := byteAt(s, next); c != '{' && c != '[' && c != '(' && !strings.HasPrefix(s[next:], " {}{") {
				return j + 1
			}
			j = strings.IndexAny(s[next:], "{[(") + next - 1
		case '"':
			if !alnum.at(s, j-1) {
				content, _ := quoted(s, j-backslashesBefore(s, j))
				j = skipBackslashes(s, content.end)
			}
		}
	}
	return len(s)
}
