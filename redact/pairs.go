package redact

import "strings"

// field is a sensitive key, and how its value is attached to it.
type field struct {
	key   span
	level sensitivity
	style style
	value int // where the value starts
}

type style uint8

const (
	assigned  style = iota // key=value, "key": value, --key value
	dumped                 // Key:value, as fmt prints maps and structs
	announced              // key: value, which is also how errors are wrapped
)

const maxPadding = 40 // between a key and its value, in aligned output

// pair handles the ':' or '=' at sep.
func (sc *scanner) pair(sep int) {
	s := sc.s
	if sep < sc.valueEnd || sep < sc.queryEnd {
		return
	}
	key, keyQuoted := keyBefore(s, sep)
	level := classifyKey(s, key.start, key.end)
	if level == public {
		if !labelsValue(s[key.start:key.end]) {
			return
		}
		name := (space | quote | closer).skipBack(s, key.start, key.start-maxPadding)
		level = classifyKey(s, nameChar.skipBack(s, name, name-maxKeyBytes), name)
		if level == public {
			return
		}
	}

	next := sep + 1
	if c := byteAt(s, next); c == '=' || c == '>' && s[sep] == '=' {
		next++ // :=, == or =>
	}
	f := field{key: key, level: level, value: blank.skip(upTo(s, next, maxPadding), next)}
	padded := f.value > next
	switch {
	case keyQuoted && s[sep] == ':' && byteAt(s, key.start-1) != '/' && !isQuotedName(s, key):
		f.value = space.skip(upTo(s, next, maxPadding), next)
	case s[sep] == '=' || next > sep+1:
		if padded && !blank.at(s, sep-1) && startsField(s, f.value) {
			return // empty: "password= host=db"
		}
	case !padded:
		f.style = dumped
	case sc.sawBracket && startsDumpedField(s, f.value):
		return // empty: "{Password: Host:db}"
	default:
		f.style = announced
	}
	if !f.isLookalike(s) {
		sc.fieldValue(f)
	}
}

// keyBefore finds the key in `key =`, `"key":`, `\"key\":` and `env["key"]=`.
func keyBefore(s string, sep int) (key span, isQuoted bool) {
	end := sep
	if !alnum.at(s, end-1) {
		end = blank.skipBack(s, end, end-maxPadding)
		if c := byteAt(s, end-1); c == ']' || c == ')' && s[sep] == '=' {
			end--
		}
		if isQuoted = quote.at(s, end-1); isQuoted {
			end--
			if byteAt(s, end-1) == s[end] {
				end-- // doubled, in CSV
			}
			end -= backslashesBefore(s, end)
		}
	}
	return span{nameChar.skipBack(s, end, end-maxKeyBytes), end}, isQuoted
}

// isQuotedName tells an error about a name, `column "token": not found`, from
// a member of an object.
func isQuotedName(s string, key span) bool {
	open := key.start - 1
	open -= backslashesBefore(s, open)
	return byteAt(s, open-1) == ' ' && letter.at(s, open-2)
}

// labelsValue reports whether a key takes its meaning from the name before it,
// as in {Name:DB_PASSWORD Value:…} and "API key provided: …".
func labelsValue(key string) bool {
	return len(key) == len("value") && strings.EqualFold(key, "value") || key == "provided" || key == "is"
}

// isLookalike recognises the well-known texts that only resemble a pair.
func (f field) isLookalike(s string) bool {
	key, lead := s[f.key.start:f.key.end], s[:f.key.start]
	switch {
	case key == "PWD":
		return byteAt(s, f.value) == '/' && !strings.HasSuffix(lead, ";")
	case key == "PASS":
		return strings.HasSuffix(lead, "--- ")
	case f.style != dumped:
		return false
	case key == "secret" && strings.HasSuffix(lead, ":") && digit.at(s, f.key.start-2):
		return true // the name in an AWS ARN
	}
	// A host and port, or a URL's user, which the URL rule handles.
	return strings.HasSuffix(lead, "://") || byteAt(s, f.value) == ':' ||
		isPort(s, f.value) && (f.level == ambiguous && !f.isShortNumber(s) || strings.HasSuffix(lead, "tcp "))
}

var shortNumberKeys = newWordSet("pin otp totp cvv cvc code pass pw")

// isShortNumber reports whether the secret could pass for a port or a status.
func (f field) isShortNumber(s string) bool {
	return shortNumberKeys.has(s[letter.skipBack(s, f.key.end, f.key.start):f.key.end])
}

// startsLine reports whether only indentation precedes the key on its line.
func (f field) startsLine(s string) bool {
	i := blank.skipBack(s, f.key.start, f.key.start-maxPadding)
	return i == 0 || newline.at(s, i-1)
}

// introducesReason reports whether the key reads as part of a wrapped error:
// "refresh token", "/run/secrets/token" or a package's name, such as "auth".
// "wrong password" does not, since its value may well come next.
func (f field) introducesReason(s string) bool {
	end := f.key.start - 1
	if byteAt(s, end) == ' ' && letter.at(s, end-1) {
		previous := s[letter.skipBack(s, end, end-maxKeyBytes):end]
		return !verdicts.has(previous) && !links.has(previous)
	}
	return byteAt(s, end) == '/' || f.level == ambiguous
}

// element handles the '>' at i, which may end a tag such as <password>.
func (sc *scanner) element(i int) {
	s := sc.s
	start := nameChar.skipBack(s, i, i-maxKeyBytes)
	open := start - 1
	if byteAt(s, open) == ':' {
		open = nameChar.skipBack(s, open, open-maxKeyBytes) - 1 // a namespace
	}
	if i < sc.valueEnd || sc.noClosingTag || byteAt(s, open) != '<' || classifyKey(s, start, i) < secret {
		return
	}
	// Without a closing tag this is a placeholder in a usage message.
	if length := strings.Index(s[i:], "</"); length < 0 {
		sc.noClosingTag = true
	} else {
		sc.valueEnd = i + length
		sc.hide(i+1, sc.valueEnd)
	}
}
