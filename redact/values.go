package redact

import "strings"

// lookAhead bounds what a rule reads before it decides whether to mask.
const lookAhead = 128

var (
	// Values that say that there is no secret.
	absentValues = newWordSet(`null nil <nil <nil> (nil none undefined true false xxxxx <redacted redacted`)

	authSchemes = newWordSet(`basic bearer digest token negotiate ntlm oauth apikey api-key key bot dpop jwt hmac
		aws aws4-hmac-sha256 sharedkey signature splunk ssws hawk`)
)

// fieldValue masks the value of f, if it turns out to be a secret.
func (sc *scanner) fieldValue(f field) {
	s := sc.s
	near := upTo(s, f.value, lookAhead)
	word := s[f.value:bareEnd(near, f.value)]

	if f.level <= ambiguous && isComposite(near, f.value) && !isStringList(near, f.value) {
		return // its own keys decide
	}
	if f.level == suspect {
		if looksGenerated(word) {
			value := sc.valueAt(f.value)
			sc.hide(value.start, value.end)
		}
		return
	}
	if quoteAt(s, f.value) || isComposite(near, f.value) {
		if !f.endsQuotation(s) {
			sc.hideValue(f.level, sc.valueAt(f.value))
		}
		return
	}
	if f.style == announced && isBlockHeader(near, f.value) {
		sc.hideBlock(f)
		return
	}
	if absentValues.has(word) || f.isPlaceholder(near) || f.level == ambiguous && verdicts.has(word) || strings.Trim(word, "*") == "" {
		return
	}
	if f.level == authorization && sc.authorization(f.value) {
		return
	}
	isCookieList := f.level == cookie && startsAssignment(s, f.value)
	if f.style == announced && !isCookieList && f.isReason(near) {
		return
	}

	value := sc.valueAt(f.value)
	switch f.level {
	case password:
		value.end = passphraseEnd(s, f, punctuatedEnd(s, f, value.end))
	case cookie:
		value.end = listEnd(s, value.start, ';')
	case authorization: // an unknown scheme, or none
		if next := value.end + 1; byteAt(s, value.end) == ' ' && !startsField(s, next) {
			if second := wordAt(s, next); isCredentialWord(second) || isPlainWord(word) && second != "" && !isVocabulary(second) {
				value.end = bareEnd(s, next)
			}
		}
	}
	sc.hideValue(f.level, value)
}

// endsQuotation reports whether the quote after the key closes a string that
// holds nothing else: `missing "password=" in line`.
func (f field) endsQuotation(s string) bool {
	_, isDoubled := doublyQuoted(s, f.value)
	return !isDoubled && quote.at(s, f.value) && byteAt(s, f.key.start-1) == s[f.value] &&
		!quote.at(s, f.key.end) && atDelimiter(s, f.value+1)
}

// authorization masks what follows a known scheme at i, and keeps the scheme.
func (sc *scanner) authorization(i int) bool {
	s := sc.s
	end := tokenChar.skip(upTo(s, i, lookAhead), i)
	if !authSchemes.has(s[i:end]) || byteAt(s, end) != ' ' {
		return false
	}
	start := blank.skip(s, end)
	switch word := wordAt(s, start); {
	case quoteAt(s, start) && !atDelimiter(s, start+1):
		sc.hideValue(secret, sc.valueAt(start))
	case verdicts.has(word), isVocabulary(word) && blank.at(s, start+len(word)): // "bearer token missing"
	default:
		sc.hideValue(secret, span{start, listEnd(s, start, ',')})
	}
	return true
}

// valueAt measures the value at i, without its quotes.
func (sc *scanner) valueAt(i int) span {
	if c := byteAt(sc.s, i); (c == 'b' || c == 'N') && byteAt(sc.s, i+1) == '\'' {
		i++ // Python's bytes, and SQL's national strings
	}
	value, ok := quoted(sc.s, i)
	if !ok {
		end := i
		if isComposite(upTo(sc.s, i, lookAhead), i) {
			end = compositeEnd(sc.s, i)
		}
		value = span{i, bareEnd(sc.s, end)}
	}
	sc.valueEnd = max(sc.valueEnd, value.end)
	return value
}

func (sc *scanner) hideValue(level sensitivity, value span) {
	sc.valueEnd = max(sc.valueEnd, value.end)
	text := sc.s[value.start:value.end]
	if text == "[]" || text == "{}" || text == "map[]" || len(text) == 1 && !alnum.has(text[0]) {
		return
	}
	sc.hide(value.start, value.end)
	if level == password {
		sc.echoPassword(text)
	} else if level >= secret {
		sc.echo(text)
	}
}

// hideBlock masks the lines of a YAML block, which are indented past its key.
func (sc *scanner) hideBlock(f field) {
	s := sc.s
	indent := f.key.start - blank.skipBack(s, f.key.start, f.key.start-maxPadding)
	end := newline.until(s, f.value)
	for {
		line := newline.skip(s, end)
		if blank.skip(s, line)-line <= indent {
			break
		}
		end = newline.until(s, line)
	}
	sc.hideValue(f.level, span{f.value, end})
}

func isBlockHeader(s string, i int) bool {
	c := byteAt(s, i)
	return (c == '|' || c == '>') && (newline.at(s, i+1) || joiner.at(s, i+1) && newline.at(s, i+2))
}

// settings holds the first words of the names that stand beside a password.
var settings = newWordSet(`user username uid host hostname port dbname ssl sslmode timeout default abort allow sync
	pooling trusted multiple domain realm region role scope source driver data charset`)

// punctuatedEnd extends an unquoted password, which ends at end so far, over
// each ",b=" that is likelier to be more of it than the next setting.
func punctuatedEnd(s string, f field, end int) int {
	for strings.IndexByte(",;&", byteAt(s, end)) >= 0 && startsField(s, end+1) {
		_, nameEnd := separatorAfterName(s, end+1)
		name := s[end+1 : nameEnd]
		first, _ := cutWord(name)
		inList := byteAt(s, f.key.start-1) == s[end]
		if len(first) > 2 && (settings.has(first) || subjects.has(first) || inList && !digit.in(name)) || keySensitivity(name) != public {
			break
		}
		end = bareEnd(s, nameEnd)
	}
	return end
}

// passphraseEnd extends an unquoted password, which ends at end so far, over
// spaces. It needs a definite end within a few words that are not prose.
func passphraseEnd(s string, f field, end int) int {
	const maxWords, maxWordBytes = 24, 20
	inList := byteAt(s, f.key.start-1) == ';'
	for i, words := end, 0; words < maxWords; words++ {
		switch c := byteAt(s, i); {
		case i == len(s) || newline.has(c) || quoteAt(s, i):
			if inList || f.style == announced || f.startsLine(s) {
				return i
			}
			return end
		case c == ';' || c == ',' || c == '}' || c == ']' || c == ' ' && startsField(s, i+1) && !endsClause(s, i+1):
			return i
		case c != ' ':
			return end
		}
		word := wordAt(s, i+1)
		if word == "" || len(word) > maxWordBytes || !(alnum | nonASCII).has(word[0]) ||
			!inList && f.style != dumped && (isVocabulary(word) || isParticiple(word)) {
			return end
		}
		i += 1 + len(word)
	}
	return end
}

// endsClause reports whether the name at i is followed by ": ".
func endsClause(s string, i int) bool {
	return strings.HasPrefix(s[nameChar.skip(upTo(s, i, maxKeyBytes), i):], ": ") && lower.at(s, i)
}
