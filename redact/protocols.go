package redact

import "strings"

// This file knows the wire protocols that put a secret far from any key.

// formPart masks the body of a multipart part whose name is key.
func (sc *scanner) formPart(key span) {
	s := sc.s
	lead := strings.TrimRight(before(s, key.start, maxKeyBytes), `"\`)
	if !strings.HasSuffix(lead, "name=") || !strings.Contains(lead, "form-data") {
		return
	}
	near := upTo(s, key.end, 2*lookAhead)
	for i := newline.until(near, key.end); i < len(near); {
		start := newline.skip(near, i)
		if strings.Count(s[i:start], "\n") > 1 { // the headers have ended
			end := len(s)
			if n := strings.Index(s[start-1:], "\n--"); n >= 0 {
				end = newline.skipBack(s, start+n, start)
			}
			sc.hideValue(secret, span{start, end})
			return
		}
		i = newline.until(near, start)
	}
}

// quotedArguments masks the arguments that Redis repeats from a command that it
// does not know, such as AUTH or HELLO. The word "args" ends at i.
func (sc *scanner) quotedArguments(i int) {
	const lead = " beginning with: "
	s := sc.s
	if i < sc.valueEnd || !strings.HasPrefix(s[i:], lead) {
		return
	}
	for i += len(lead); i >= 0 && quoteAt(s, i); {
		content, _ := quoted(s, i)
		sc.valueEnd = content.end
		sc.hide(content.start, content.end)
		i = nextArgument(s, content.end)
	}
}

// authCommand masks the credential in the AUTH command of SMTP or Redis, where
// a mechanism or a user may come first. It reports whether it found one.
func (sc *scanner) authCommand(key span) bool {
	s, value := sc.s, key.end+1
	name := s[key.start:key.end]
	if !strings.EqualFold(name, "auth") || byteAt(s, key.end) != ' ' {
		return false
	}
	// A client that prints the command in lower case needs telling from prose.
	first := wordAt(s, value)
	if name != "AUTH" && first != "default" && !strings.HasSuffix(s[:key.start], " 3 ") &&
		!strings.Contains(upTo(s, value, lookAhead)[value:], ": WRONGPASS") {
		return false
	}
	isCredential := func(word string) bool { return isCredentialWord(word) && lower.in(word) }
	if !isCredential(first) && byteAt(s, value+len(first)) == ' ' {
		value += len(first) + 1
	}
	if !isCredential(wordAt(s, value)) {
		return false
	}
	sc.hideValue(secret, sc.valueAt(value))
	return true
}

// aclPassword handles the '>' at i, which gives a password in Redis's ACL SETUSER.
func (sc *scanner) aclPassword(i int) {
	if i < sc.valueEnd || byteAt(sc.s, i-1) != ' ' {
		return
	}
	if lead := before(sc.s, i, lookAhead); strings.Contains(lead, "SETUSER ") || strings.Contains(lead, "setuser ") {
		sc.hideValue(secret, sc.valueAt(i+1))
	}
}
